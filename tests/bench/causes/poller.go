// Waits for each of many short jobs, and would report on one that took long.
package main

import (
	"log"
	"os"
	"strconv"
	"time"
)

func await(done <-chan int) int {
	progress := time.Tick(time.Minute)
	for {
		select {
		case result := <-done:
			return result
		case <-progress:
			log.Print("still working")
		}
	}
}

func main() {
	seconds, _ := strconv.Atoi(os.Getenv("SECS"))
	end := time.Now().Add(time.Duration(seconds) * time.Second)
	for job := 0; time.Now().Before(end); job++ {
		done := make(chan int)
		go func(job int) { done <- len(strconv.Itoa(job)) }(job)
		await(done)
		if job%20 == 0 {
			time.Sleep(20 * time.Millisecond)
		}
	}
}
