// Nearly all of its time is in library code that is inlined into spell().
package main

import "strings"

func spell(text *strings.Builder) {
	text.Reset()
	text.Grow(100000)
	for i := 0; i < 100000; i++ {
		text.WriteByte(byte(i))
	}
}

func main() {
	var text strings.Builder
	for i := 0; i < 1000; i++ {
		spell(&text)
	}
}
