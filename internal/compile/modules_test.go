package compile_test

import (
	"fmt"
	"os"
	"os/exec"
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

func TestChangesInOtherPackagesAreStale(t *testing.T) {
	testmod.OncePerSuite(t)
	t.Parallel()
	m := extract(t, "imported")
	m.Write("go.mod", m.Read("go.mod")+"\nrequire example.com/far v0.0.0\nreplace example.com/far => ./far\n")
	m.Generate("./app")
	run := func() string {
		out, err := exec.CommandContext(t.Context(), m.Path("program.exe")).CombinedOutput()
		require.NoError(t, err, "%s", out)
		return strings.NewReplacer("generated code is stale: ", "", " has changed; run go generate example.com/m/app", "").Replace(string(out))
	}
	m.MustGo("build", "-o", "program.exe", "./app")

	m.Edit("far/far.go", "X, Y, Z, W", "X, Y")
	m.Edit("far/far.go", "A, B", "B, A")
	m.Edit("far/far.go", "[4]byte", "[5]byte")
	m.Edit("far/far.go", "= 10", "= 11")
	m.Edit("far/far.go", "1.0 / 3", "0.333")
	m.Edit("app/below/below.go", "return 1", "return 2")
	m.Edit("beside/beside.go", "hidden = 1", "hidden = 2")
	assert.Equal(t, strings.Repeat("<nil>\n", 8), run(), "a program that was built before the changes is right")

	m.MustGo("build", "-o", "program.exe", "./app")
	assert.Equal(t, `kernel main.resized: far.Vec
kernel main.reordered: the layout of its arguments
kernel main.local: far.Row
kernel main.whole: far.Count
kernel main.fraction: far.Third
kernel main.lower: Helper in below.go
kernel main.sideways: hidden in beside.go
<nil>
`, run())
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
