//go:build !cgo || !(amd64 || arm64 || ppc64le || riscv64 || loong64)

package executor

import (
	"unsafe"

	"github.com/suri/suri/internal/runtime/kernel"
)

// HasNative reports whether this build has the Native executor.
const HasNative = false

// BestLevel returns the highest level that this processor runs.
func BestLevel() Level { return Baseline }

// exec is never reached: without cgo no kernel has an entry point, so Start fails.
func (*nativeRun) exec(unsafe.Pointer, kernel.Shape, int, int) {}
