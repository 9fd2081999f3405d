package semantics

import (
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/suri/suri/acc/abi"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/internal/runtime/kernel"
)

func registered(k *abi.Kernel) *kernel.Kernel {
	all := kernel.All()
	return all[slices.IndexFunc(all, func(r *kernel.Kernel) bool { return r.Name == k.Name })]
}

var _, thisFile, lineBeforeHelper, _ = runtime.Caller(0)

func put77[T int32 | int64](x []T, i int) {
	x[i] = 77
}

//suri:kernel
func profiled[T int32 | int64](t *device.Thread, x []T) {
	for i := range t.Grid(len(x)) {
		put77(x, i)
		x[i] += 88
	}
}

func TestProfilersSeeGoNamesAndLines(t *testing.T) {
	for i, name := range []string{"semantics__profiled_int32", "semantics__profiled_int64"} {
		source, entryPoint := registered(suriKernel_profiled[i]).NamedCUDASource()
		assert.Equal(t, name, entryPoint)
		assert.Contains(t, source, "#define suri_kernel "+name+"\n")
		assert.Regexp(t, fmt.Sprintf(`#line %d ".*profile_test.go"\n.*\b77`, lineBeforeHelper+3), source)
		assert.Regexp(t, fmt.Sprintf(`#line %d ".*profile_test.go"\n.*\b88`, lineBeforeHelper+10), source)
		assert.Contains(t, source, thisFile)
	}
}
