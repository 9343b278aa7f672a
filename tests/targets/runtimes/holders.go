// Fills one holder of each kind, prints what Go's own collector says that each of them added, and waits.
package main

import (
	"bufio"
	"container/list"
	"encoding/json"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

type Session struct {
	name  string
	token []byte
	peer  *Session
}

type Job struct{ payload [200]byte }
type Visit struct{ page *[100]byte }
type Ticket struct{ seat [48]byte }
type Route struct{ stops [12]string }
type Line struct{ amounts [16]int }
type Reply struct{ text [1000]byte }
type Note struct{ text [300]byte }
type Alarm struct{ text [500]byte }
type Dropped struct{ text [900]byte }
type Kept struct{ text [700]byte }

type Shard struct {
	lock  sync.Mutex
	lines map[int]*Line
}

type Store struct {
	recent  list.List
	tickets sync.Map
	shards  [4]*Shard
	routes  atomic.Pointer[[]*Route]
}

type Server struct {
	notes map[string]interface{}
	stop  chan int
}

var sessions = map[int]*Session{}
var jobs = make(chan *Job, 8000)
var store = &Store{}
var garbage []*Dropped

//go:noinline
func (server *Server) serve() {
	<-server.stop
	server.notes = nil
}

//go:noinline
func answer(replies chan *Reply) {
	replies <- new(Reply) // BLOCKED
}

func live() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc + stats.StackInuse)
}

func main() {
	runtime.MemProfileRate = 16 << 10
	sizes := map[string]int64{}
	measure := func(name string, count int, add func(int)) {
		before := live()
		for i := 0; i < count; i++ {
			add(i)
		}
		sizes[name] = live() - before
	}
	measure("main.sessions", 20000, func(i int) {
		sessions[i] = &Session{name: string(make([]byte, 40)), token: make([]byte, 256)} // SESSION
	})
	measure("main.jobs", 5000, func(int) { jobs <- new(Job) })
	measure("main.store.recent", 6000, func(int) { store.recent.PushBack(&Visit{new([100]byte)}) })
	measure("main.store.tickets", 7000, func(i int) { store.tickets.Store(i, new(Ticket)) })
	for i := range store.shards {
		store.shards[i] = &Shard{lines: map[int]*Line{}}
	}
	measure("main.store.shards[…].lines", 8000, func(i int) { store.shards[i%4].lines[i] = new(Line) })
	store.routes.Store(new([]*Route))
	measure("main.store.routes", 9000, func(int) { *store.routes.Load() = append(*store.routes.Load(), new(Route)) })
	server := &Server{notes: map[string]interface{}{}, stop: make(chan int)}
	go server.serve()
	measure("main.Server.notes", 4000, func(i int) { server.notes[string(rune(i+1000))] = new(Note) })
	measure("goroutine waiting to send", 1000, func(int) { go answer(make(chan *Reply)) })
	measure("the runtime's list of timers", 3000, func(int) {
		alarm := new(Alarm)
		time.AfterFunc(time.Hour, func() { alarm.text[0]++ })
	})
	kept := map[int]*Kept{}
	measure("main.main()", 2000, func(i int) { kept[i] = new(Kept) })
	for i := 0; i < 2000; i++ {
		garbage = append(garbage, new(Dropped))
	}
	// No collection follows, so these stay in the heap.
	garbage = nil
	json.NewEncoder(os.Stdout).Encode(sizes)
	bufio.NewReader(os.Stdin).ReadString('\n')
	runtime.KeepAlive(kept)
}
