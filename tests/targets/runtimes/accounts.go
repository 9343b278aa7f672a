// Holds 2 million objects. For each line of input it prints its longest stall since the line before, in seconds.
// The line "dump" first has it write a heap dump.
package main

import (
	"bufio"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"time"
)

type Address struct {
	street string
	number int
}

type Account struct {
	name    string
	address *Address
	parent  *Account
}

var accounts = map[int]*Account{}

func main() {
	for i := 0; i < 500000; i++ {
		accounts[i] = &Account{
			name:    "the account with the number " + strconv.Itoa(i),
			address: &Address{street: "the street with the number " + strconv.Itoa(i)},
			parent:  accounts[i/2],
		}
	}
	runtime.GC()
	fmt.Println("ready")
	answer(linesOfInput())
}

func linesOfInput() <-chan string {
	lines := make(chan string)
	go func() {
		for input := bufio.NewScanner(os.Stdin); input.Scan(); {
			lines <- input.Text()
		}
		os.Exit(0)
	}()
	return lines
}

func answer(lines <-chan string) {
	nowhere, _ := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	last, longest := time.Now(), time.Duration(0)
	tick := func() {
		if stall := time.Since(last); stall > longest {
			longest = stall
		}
		last = time.Now()
	}
	for ticks := time.Tick(time.Millisecond); ; {
		select {
		case <-ticks:
			tick()
		case line := <-lines:
			if line == "dump" {
				debug.WriteHeapDump(nowhere.Fd())
			}
			tick()
			fmt.Println(longest.Seconds())
			longest = 0
		}
	}
}
