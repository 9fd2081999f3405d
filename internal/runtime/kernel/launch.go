package kernel

import "unsafe"

// HeaderWords is the number of words in Launch.Params before the arguments.
const HeaderWords = 2

// A Launch is one call of a kernel.
type Launch struct {
	Kernel *Kernel
	Grid   Grid

	// Params is a header and then the arguments, laid out as Go lays out a struct of them.
	// Slices in it hold device addresses that the garbage collector does not see. On a GPU the
	// whole of it is the kernel's one parameter.
	Params []uint64

	// Body has a method Run(*device.Thread) that calls the Go function with those arguments.
	Body any
}

// ParamWords returns the length of Params for arguments of the given size in bytes.
func ParamWords(size uintptr) int { return HeaderWords + max(1, int(size+7)/8) }

// Args returns the address of the arguments.
func (l *Launch) Args() unsafe.Pointer { return unsafe.Pointer(&l.Params[HeaderWords]) }

// SetControl fills in the header with the device address of the Control that the launch is to use.
func (l *Launch) SetControl(address uint64) {
	l.Params[0], l.Params[1] = address, uint64(l.Kernel.id)
}
