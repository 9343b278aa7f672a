// Holds 2 million objects. It then prints how long the runtime's own heap dump stops it, in seconds, and waits.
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
	nowhere, _ := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	start := time.Now()
	debug.WriteHeapDump(nowhere.Fd())
	fmt.Println(time.Since(start).Seconds())
	bufio.NewReader(os.Stdin).ReadString('\n')
}
