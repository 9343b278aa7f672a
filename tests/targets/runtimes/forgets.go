// Looks up one value after another in a loop that never waits. It keeps each, and has a weak pointer to a larger one.
package main

import (
	"fmt"
	"weak"
)

type Value struct{ text [4000]byte }
type Image struct{ pixels [40000]byte }

var thumbnails []weak.Pointer[Image]

type Cache struct {
	values map[int]*Value
	hits   int
}

//go:noinline
func (cache *Cache) lookUp(key int) {
	if cache.values[key] == nil {
		cache.values[key] = new(Value)
		thumbnails = append(thumbnails, weak.Make(new(Image)))
	}
	cache.hits++
}

func main() {
	cache := &Cache{values: map[int]*Value{}}
	for key := 0; ; key++ {
		cache.lookUp(key % 500)
		if key == 500 {
			fmt.Println("ready")
		}
	}
}
