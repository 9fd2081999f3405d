package ir

// A Target describes a kind of machine for which kernels are compiled.
type Target struct {
	Name string

	// WarpSize is the threads that run in lockstep. It is 1 where a block is a single thread.
	WarpSize int64

	// SharedBytes is the constant-sized Shared and Private slices that the C compiler may place for a
	// block. The rest come from the launch's scratch memory.
	SharedBytes int64

	// PrivateBytes bounds one Private slice, over a whole block, on a SIMT target. There those do not
	// count as shared, but lie in registers and local memory.
	PrivateBytes int64

	// Registers is how many a thread has, each VectorBytes wide. On the CPU it is those of AVX2, which
	// hold as much as NEON's.
	Registers, VectorBytes int64
}

// The targets.
var (
	CPU = Target{Name: "cpu", WarpSize: 1, SharedBytes: 64 << 10, Registers: 16, VectorBytes: 32}

	// CUDA allows 48 KiB of static shared memory, and the collectives take a little.
	GPU = Target{Name: "cuda", WarpSize: 32, SharedBytes: 40 << 10, PrivateBytes: 1 << 20, Registers: 255, VectorBytes: 4}
)

// SIMT reports whether a block of t has many threads, which the hardware runs side by side.
func (t Target) SIMT() bool { return t.WarpSize > 1 }
