// Asks two replicas and takes the first reply. The slower one waits for ever to hand over its own. It serves for 40 s.
package main

import "time"

var page []byte

func ask(replies chan []byte) {
	reply := make([]byte, 8192)
	for i := range reply {
		reply[i] = byte(i)
	}
	replies <- reply
}

func fastest() []byte {
	replies := make(chan []byte)
	for replica := 0; replica < 2; replica++ {
		go ask(replies)
	}
	return <-replies
}

func main() {
	for request := 0; request < 4000; request++ {
		page = append(make([]byte, 0, 60000), fastest()...)
		time.Sleep(10 * time.Millisecond)
	}
}
