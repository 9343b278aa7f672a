// With BEATS set, it holds a million small objects and beats for 3 s. Otherwise it obeys lines: "rate" prints the rate of
// its heap profile, "rate N" sets it, and "keep" keeps 32 MiB more and collects.
package main

import (
	"bufio"
	"fmt"
	"os"
	"runtime"
	"time"
)

type row struct{ next *row }

var rows *row
var kept [][]byte

//go:noinline
func keep() {
	for i := 0; i < 2048; i++ {
		kept = append(kept, make([]byte, 16384)) // KEPT
	}
	runtime.GC()
	runtime.GC()
}

func obey() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); fmt.Println(runtime.MemProfileRate) {
		if lines.Text() == "keep" {
			keep()
		} else if lines.Text() != "rate" {
			fmt.Sscanf(lines.Text(), "rate %d", &runtime.MemProfileRate)
		}
	}
}

func main() {
	runtime.MemProfileRate = 0
	beats, err := os.OpenFile(os.Getenv("BEATS"), os.O_WRONLY, 0)
	if err != nil {
		obey()
		return
	}
	for i := 0; i < 1000000; i++ {
		rows = &row{rows}
	}
	for beat := 0; beat < 300; beat++ {
		fmt.Fprintln(beats, os.Getpid())
		time.Sleep(10 * time.Millisecond)
	}
	fmt.Println(rows != nil)
}
