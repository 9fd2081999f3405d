package cma

import (
	"math/rand/v2"
	"os"
	"runtime"
	"unsafe"

	"github.com/suri/suri/internal/runtime/parallel"
)

// A Process is what one rank tells the others on its machine.
type Process struct {
	Rank, PID int64
	// Token lies at TokenAt, and proves that PID names this process for the reader too. In another container it may not.
	Token, TokenAt uint64
}

var token = rand.Uint64()

// Self describes this process.
func Self(rank int) Process {
	return Process{int64(rank), int64(os.Getpid()), token, uint64(uintptr(unsafe.Pointer(&token)))}
}

// Readable reports whether the system lets this process read the memory of p.
func (p Process) Readable() bool {
	var got uint64
	return read(unsafe.Slice((*byte)(unsafe.Pointer(&got)), 8), p.PID, p.TokenAt) == nil && got == p.Token
}

// pull fills dst from an address of p.
func (p Process) pull(dst []byte, at uint64) error {
	const minPiece, piecesPerCore = 256 << 10, 4
	cores := runtime.GOMAXPROCS(0)
	return parallel.Runs(len(dst), max(minPiece, len(dst)/(1+(cores-1)*piecesPerCore)), cores, func(first, end int) error {
		return read(dst[first:end], p.PID, at+uint64(first))
	})
}
