// Spins under two inlined calls, having printed the frames that the runtime itself finds there.
package main

import "runtime"

var sink uint64

//go:noinline
func spin() {
	var callers [16]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers[:])])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		println("caller", frame.Function, frame.File, frame.Line, frame.Func == nil)
	}
	for step := 0; step < 40000000; step++ {
		sink = sink*sink + 1
	}
}

type shelf struct{ count int }

func (s *shelf) inner() {
	s.count++
	spin()
}

func middle(s *shelf) {
	s.inner()
}

//go:noinline
func outer(s *shelf) {
	middle(s)
	s.count++
}

func main() {
	outer(&shelf{})
}
