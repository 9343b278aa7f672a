// Interns the id of each message that it is sent, and remembers the last thousand.
package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
	"unique"
)

var recent [1000]unique.Handle[string]

func handle(number int, message string) {
	id, _, _ := strings.Cut(message, " ")
	recent[number%len(recent)] = unique.Make(id)
}

func main() {
	seconds, _ := strconv.Atoi(os.Getenv("SECS"))
	end := time.Now().Add(time.Duration(seconds) * time.Second)
	body := strings.Repeat("x", 20000)
	for number := 0; time.Now().Before(end); number++ {
		handle(number, fmt.Sprintf("order-%d %s", number, body))
		time.Sleep(70 * time.Millisecond)
	}
}
