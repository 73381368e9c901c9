// The part of runtime_calls.go that needs cgo.
package main

/*
// The C code uses the frame pointer as any other register.
#if defined(__x86_64__)
#define SPOIL() __asm__ volatile("xor %%ebp, %%ebp" ::: "rbp")
#else
#define SPOIL() __asm__ volatile("mov x29, #0" ::: "x29")
#endif
#define BURN(name) __attribute__((noipa)) static void name(long n) { SPOIL(); while (n--) __asm__ volatile(""); }
BURN(burn) BURN(only_left) BURN(only_right)
static long either(int is_left) { if (is_left) only_left(9000); else only_right(9000); return 1; }
extern void called_back(void);
__attribute__((noipa)) static long call_back(void) { called_back(); return 1; }
#cgo CFLAGS: -O2 -fomit-frame-pointer
*/
import "C"

var sink int

//go:noinline
func brief(int) { C.burn(5000) }

//go:noinline
func left() { sink += int(C.either(1)) }

//go:noinline
func right() { sink += int(C.either(0)) }

//go:noinline
func both(int) { left(); right() }

//go:noinline
func spin() {
	for i := 0; i < 20000; i++ {
		sink += i
	}
}

//export called_back
func called_back() { spin() }

//go:noinline
func calling(int) { C.call_back() }

func init() {
	ways = []func(){
		func() { repeat(500, brief) }, func() { repeat(500, calling) }, func() { repeat(200, both) },
	}
}
