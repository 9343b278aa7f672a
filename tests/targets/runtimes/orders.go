// Handles 1,000 orders in 10 s. Unless told "fixed", it keeps each one: 2 MB a second.
package main

import (
	"os"
	"time"
)

var history [][]byte
var scratch []byte

//go:noinline
func handle(fixed bool) {
	history = append(history, make([]byte, 20480)) // KEPT
	if fixed && len(history) > 10 {
		history = history[1:]
	}
}

func wait(stop chan int) {
	<-stop
}

func main() {
	stop := make(chan int)
	for i := 0; i < 300; i++ {
		go wait(stop) // WAITS
	}
	for order := 0; order < 1000; order++ {
		handle(os.Args[1] == "fixed")
		scratch = make([]byte, 200000)
		time.Sleep(10 * time.Millisecond)
	}
}
