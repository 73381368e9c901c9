// Work that Go's runtime does on its own stacks: allocate() takes large blocks, and with cgo,
// brief() calls C, and calling() has C call back. left() and right() make brief calls
// at one depth, each with a C function under it that the other never reaches.
// Each argument makes it all last as long again.
package main

import (
	"os"
	"time"
)

var keep [16][]byte

//go:noinline
func allocate(round int) { keep[round%len(keep)] = make([]byte, 40000) }

//go:noinline
func repeat(milliseconds time.Duration, step func(int)) {
	for round, start := 0, time.Now(); time.Since(start) < time.Duration(len(os.Args))*milliseconds*time.Millisecond; {
		for end := round + 20; round < end; round++ {
			step(round)
		}
	}
}

var ways = []func(){func() { repeat(400, allocate) }}

func main() {
	for _, way := range ways {
		way()
	}
}
