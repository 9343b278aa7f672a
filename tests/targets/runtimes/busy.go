// Replaces entries of a map as fast as it can, and prints the seconds that took after a warm-up.
// Its heap profile is off unless it is given an argument.
package main

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"
)

var table = map[int][]string{}

func work(rounds int) {
	for i := 0; i < rounds; i++ {
		table[i%50000] = strings.Split("item "+strconv.Itoa(i)+" of many", " ")
	}
}

func main() {
	runtime.MemProfileRate = 0
	if len(os.Args) > 1 {
		runtime.MemProfileRate = 512 << 10
	}
	work(2000000)
	start := time.Now()
	work(12000000)
	fmt.Println(time.Since(start).Seconds())
}
