//go:build cuda

package nvrtc

// #include <nvrtc.h>
import "C"

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unsafe"

	"gorgonia.org/cu/nvrtc"

	"github.com/suri/suri/internal/cuda/diskcache"
)

// A Unit is a kernel's source, and all else that its machine code depends on.
type Unit struct {
	Name     string
	Source   string
	Arch     string // such as "sm_90"
	Threads  int
	Macros   []string // such as "SURI_ROUNDS=4"
	FastMath bool
}

// Version returns the toolkit's version.
func Version() (major, minor int, err error) { return nvrtc.Version() }

// Build returns NVRTC's whole version, such as "V13.0.88". Its API leaves out the last part, which
// counts the fixes to its code generator, so this reads the heading of an empty program.
var Build = sync.OnceValues(func() (string, error) {
	program, err := nvrtc.CreateProgram("", "empty.cu")
	if err != nil {
		return "", fmt.Errorf("NVRTC: %w", err)
	}
	defer func() { _ = program.Destroy() }()
	if err := program.Compile(); err != nil {
		return "", fmt.Errorf("NVRTC: %w", err)
	}
	ptx, _ := program.GetPTX()
	if build := regexp.MustCompile(`V\d+\.\d+\.\d+`).FindString(ptx); build != "" {
		return build, nil
	}
	return "", errors.New("NVRTC does not name its version")
})

func (u Unit) options() []string {
	math := "--fmad=false" // Go does not fuse
	if u.FastMath {
		math = "--use_fast_math"
	}
	options := []string{"--std=c++17", "--generate-line-info", "--gpu-architecture=" + u.Arch, fmt.Sprintf("-DSURI_THREADS=%d", u.Threads), math}
	for _, macro := range u.Macros {
		options = append(options, "-D"+macro)
	}
	return options
}

// Cubin returns u's machine code, from the disk cache if it is there.
func (u Unit) Cubin() ([]byte, error) {
	compile := func() ([]byte, error) {
		cubin, _, err := u.Compile()
		return cubin, err
	}
	build, err := Build()
	if err != nil { // if it is broken, Compile says how
		return compile()
	}
	return diskcache.Get(append(u.options(), "NVRTC "+build, u.Source), compile)
}

// Compile returns u's machine code and the compiler's log.
func (u Unit) Compile(extra ...string) (cubin []byte, log string, err error) {
	program, err := nvrtc.CreateProgram(u.Source, u.Name+".cu")
	if err != nil {
		return nil, "", fmt.Errorf("NVRTC: %w", err)
	}
	defer func() { _ = program.Destroy() }()
	err = program.Compile(append(u.options(), extra...)...)
	log, _ = program.GetLog()
	log = strings.TrimRight(log, "\x00\n")
	switch {
	case errors.Is(err, nvrtc.InvalidOption):
		major, minor, _ := Version()
		return nil, log, fmt.Errorf("NVRTC %d.%d cannot compile for %s; install a CUDA toolkit that supports this GPU: %s", major, minor, u.Arch, log)
	case errors.Is(err, nvrtc.BuiltinOperationFailure):
		return nil, log, fmt.Errorf("NVRTC cannot load libnvrtc-builtins; add the toolkit's library folder to LD_LIBRARY_PATH: %s", log)
	case err != nil:
		return nil, log, fmt.Errorf("NVRTC: %w:\n%s", err, log)
	}

	// The package gives only PTX, which the driver would have to compile again.
	handle := *(*C.nvrtcProgram)(unsafe.Pointer(&program))
	var size C.size_t
	if C.nvrtcGetCUBINSize(handle, &size) == C.NVRTC_SUCCESS && size > 0 {
		cubin = make([]byte, size)
		if C.nvrtcGetCUBIN(handle, (*C.char)(unsafe.Pointer(&cubin[0]))) == C.NVRTC_SUCCESS {
			return cubin, log, nil
		}
	}
	return nil, log, fmt.Errorf("NVRTC gave no machine code for %s", u.Arch)
}
