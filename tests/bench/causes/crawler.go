// Fetches a page from one new host after another. All of them are a server of its own.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"time"
)

type visitKey struct{}

type Visit struct {
	referrer string
	notes    []byte
}

func fetch(client *http.Client, host string) {
	visit := &Visit{referrer: host, notes: make([]byte, 16000)}
	request, _ := http.NewRequestWithContext(context.WithValue(context.Background(), visitKey{}, visit), "GET", host, nil)
	response, err := client.Do(request)
	if err != nil {
		log.Fatal(err)
	}
	io.Copy(io.Discard, response.Body)
	response.Body.Close()
}

func main() {
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) {
		reply.Header().Set("Connection", "close")
		fmt.Fprint(reply, "page")
	}))
	client := &http.Client{Transport: &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("tcp", server.Listener.Addr().String())
	}}}
	seconds, _ := strconv.Atoi(os.Getenv("SECS"))
	end := time.Now().Add(time.Duration(seconds) * time.Second)
	for number := 0; time.Now().Before(end); number++ {
		fetch(client, fmt.Sprintf("http://site%d.invalid/", number))
		time.Sleep(50 * time.Millisecond)
	}
}
