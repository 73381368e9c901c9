// Signals that the runtime ignores keep its handler busy.
package main

import (
	"runtime"
	"syscall"
)

func main() {
	runtime.LockOSThread()
	pid, tid := syscall.Getpid(), syscall.Gettid()
	for i := 0; i < 100000; i++ {
		syscall.Tgkill(pid, tid, syscall.SIGURG)
	}
}
