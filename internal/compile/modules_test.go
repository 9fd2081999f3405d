package compile_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/internal/compile/testmod"
)

func extract(t *testing.T, name string) *testmod.Module {
	t.Helper()
	m := testmod.New(t, t.TempDir(), "example.com/m")
	m.Extract("testdata/modules/"+name+".txtar", ".")
	return m
}

func TestKernelsWorkInAnyPackage(t *testing.T) {
	testmod.OncePerSuite(t)
	t.Parallel()
	m := extract(t, "awkward")
	m.Generate("./...")
	assert.Contains(t, m.MustGo("test", "-v", "./..."), "--- PASS: TestMainPackage/native")
}

func TestStaleCodeDoesNotRun(t *testing.T) {
	testmod.OncePerSuite(t)
	t.Parallel()
	m := extract(t, "stale")
	m.Generate("./...")
	test := func() string {
		out, _ := m.Go("test", "-vet=off", "-v", ".")
		return out
	}

	m.Edit("k.go", "import (", "import (\n// Two more lines.\n_ \"os\"")
	m.Edit("k.go", "return 1", "return 2")
	m.Edit("lib/lib.go", "return 1", "return 2")
	out := test()
	assert.Contains(t, out, "kernel m.sum: k.go:16: index 1 is out of range", "a fault must follow its line")
	assert.Contains(t, out, "--- PASS: TestImported")
	assert.Contains(t, out, "reset: <nil>")

	m.Edit("k.go", "offset = 1", "offset = 2")
	m.Edit("lib/lib.go", "Scale = 10", "Scale = 20")
	m.Edit("generic.go", "int32", "int8")
	out = test()
	assert.Contains(t, out, "generated code is stale: pair in generic.go has changed")
	assert.Contains(t, out, "kernel m.sum: generated code is stale: offset in k.go has changed; run go generate example.com/m")
	assert.Contains(t, out, "kernel m.sum: generated code is stale: Scale in lib.go has changed")
	assert.Contains(t, out, "--- FAIL: TestImported")

	m.Edit("k.go", "offset = 2", "offset = 1")
	m.Write("v2/lib/lib.go", m.Read("lib/lib.go"))
	m.Edit("k.go", "m/lib", "m/v2/lib")
	assert.Contains(t, test(), "generated code is stale: the import of example.com/m/lib in k.go has changed")
}

func TestOutputDependsOnlyOnTheSource(t *testing.T) {
	t.Parallel()
	contents := func(patterns ...string) map[string]string {
		m := extract(t, "awkward")
		files := make(map[string]string)
		for path, text := range m.Generate(patterns...).Files {
			if text != nil {
				files[strings.TrimPrefix(path, m.Dir)] = string(text)
			}
		}
		return files
	}
	first := contents("./...")
	require.NotEmpty(t, first)
	require.Equal(t, first, contents("./onlytests", "./odd-names.v2", "."))
}

// surigen must be able to replace its own output, whatever has become of that.
func TestRecoversFromOutdatedOutput(t *testing.T) {
	t.Parallel()
	m := testmod.New(t, t.TempDir(), "example.com/m")
	const kernel = "//suri:kernel\nfunc k(t *device.Thread) {}"
	for _, dir := range []string{"renamed", "moved", "conflict"} {
		m.Write(dir+"/z.go", kernelFile(dir, kernel))
	}
	m.Generate("./...")
	m.Write("renamed/z.go", kernelFile("other", kernel))
	require.NoError(t, os.Rename(m.Path("moved/z.go"), m.Path("moved/y.go")))
	m.Edit("conflict/suri_gen.go", "package conflict", "<<<<<<< HEAD\npackage conflict")
	m.Generate("./...")
	assert.Contains(t, m.Read("renamed/suri_gen.go"), "\npackage other\n")
	assert.Contains(t, m.Read("moved/suri_gen.go"), `//go:embed "y.go"`)
	assert.NotContains(t, m.Read("conflict/suri_gen.go"), "<<<")
}

const ordinaryKernel = `
//suri:kernel
func kernel%d(t *device.Thread, x, y []float32, total []float32, width int) {
	tile := device.Shared[float32](t, 256)
	for b := range t.Blocks(len(x) / width) {
		row := x[b*width : (b+1)*width]
		var sum float32
		for i := range t.Threads(min(width, 256)) {
			tile[i] = device.Exp(row[i]) * %[1]d
			sum += tile[i]
		}
		sum = device.BlockSum(t, sum)
		for i := range t.Threads(min(width, 256)) {
			y[b*width+i] = tile[i]/sum + device.Uniform(device.Philox([4]uint32{uint32(i)}, [2]uint32{})[0])
		}
		if t.FirstInBlock() {
			device.AtomicAdd(&total[0], sum)
		}
		t.Sync()
	}
}
`

func BenchmarkFiftyKernels(b *testing.B) {
	var kernels strings.Builder
	for i := range 50 {
		fmt.Fprintf(&kernels, ordinaryKernel, i)
	}
	m := testmod.New(b, b.TempDir(), "example.com/m")
	m.Write("k.go", kernelFile("m", kernels.String()))
	for b.Loop() {
		m.Generate(".")
	}
}
