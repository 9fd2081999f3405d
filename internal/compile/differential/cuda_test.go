//go:build cuda

package differential_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/internal/compile"
	"github.com/suri/suri/internal/compile/load"
	"github.com/suri/suri/internal/compile/testmod"
	"github.com/suri/suri/internal/cuda/nvrtc"
	"github.com/suri/suri/internal/runtime/kernel"
)

func TestNVRTCAcceptsEveryProgram(t *testing.T) {
	m, result := generate(t, fmt.Sprintf("import %q\n", load.Module+"/acc/auto"), "auto.Open")
	if *build {
		removeNativeCode(t, m, result.Files)
		m.MustGo("build", "-tags=cuda", "-ldflags=-s -w", "-o", "compare", ".")
		return
	}
	kernels := 0
	for path, text := range result.Files {
		if filepath.Ext(path) != ".cu" {
			continue
		}
		for _, k := range kernel.SplitCUDA(string(text)) {
			kernels++
			variant := kernel.Variant{Rounds: kernel.Batch, TileCols: 8, TileRows: 2, Assumed: -uint64(kernels % 2)} // all or nothing
			t.Run(k.Name, func(t *testing.T) {
				t.Parallel()
				_, err := nvrtc.Unit{Name: k.Name, Source: k.Source, Arch: "sm_90", Threads: 32, Macros: variant.Macros()}.Cubin()
				require.NoError(t, err)
			})
		}
	}
	require.GreaterOrEqual(t, (kernels-*nests)*perKernel, *programs)
}

// removeNativeCode spares the C compiler, which would take most of the time.
func removeNativeCode(t *testing.T, m *testmod.Module, files compile.Files) {
	t.Helper()
	for path, text := range files {
		switch name := filepath.Base(path); {
		case text == nil:
		case name == "cpu.go" || filepath.Ext(name) == ".c":
			require.NoError(t, os.Remove(path))
		case name == "cpu_off.go":
			m.Edit(path, "//go:build", "//")
		}
	}
}
