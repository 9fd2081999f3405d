package kernel

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// EntryPoint is the name of the __global__ function in a generated CUDA file.
	EntryPoint = "suri_kernel"

	// Heading begins each kernel's part of a generated C or CUDA file. The kernel's name follows it.
	Heading = "\n// Kernel "

	// SharedHeading begins code that completes the parts before it, back to the last that is whole.
	SharedHeading = "\n// The code of these instances.\n"

	// LineTable begins the last line of a kernel's code. That has a number for each line before it:
	// the line of Go that it comes from, counted from the start of the declaration named last.
	LineTable = "// Lines:"
)

// A CUDAUnit is a whole translation unit for one kernel. It is compiled once for each block size,
// with the macro SURI_THREADS defined as that size.
type CUDAUnit struct{ Name, Source string }

// SplitCUDA returns the kernels of a generated CUDA file, in order.
func SplitCUDA(file string) []CUDAUnit {
	parts := strings.Split(file, Heading)
	units, shared := make([]CUDAUnit, len(parts)-1), ""
	for i, part := range slices.Backward(parts[1:]) {
		if _, code, ok := strings.Cut(part, SharedHeading); ok {
			shared = SharedHeading + code
		} else if !strings.Contains(part, " __global__ ") {
			part += shared
		}
		name, _, _ := strings.Cut(part, "\n")
		units[i] = CUDAUnit{name, parts[0] + Heading + part}
	}
	return units
}

// CUDASource returns k's translation unit.
func (k *Kernel) CUDASource() string { return SplitCUDA(k.pkg.CUDA)[k.Index].Source }

var notInSymbol = regexp.MustCompile(`\W+`)

// Symbol returns the name by which profilers show a kernel: blas__Sum_float32 for blas.Sum[float32].
// The two underscores keep it apart from the names of C, CUDA and generated code.
func Symbol(name string) string {
	return notInSymbol.ReplaceAllString(strings.TrimSuffix(strings.Replace(name, ".", "__", 1), "]"), "_")
}

// NamedCUDASource returns k's translation unit as profilers should see it, and the name of its entry
// point, which is k's Symbol. Its lines are marked with those of the Go source.
func (k *Kernel) NamedCUDASource() (source, entryPoint string) {
	source, table, _ := strings.Cut(k.CUDASource(), LineTable)
	var marks []string
	file, start := "", 0
	for field := range strings.FieldsSeq(table) {
		if line, err := strconv.Atoi(field); err == nil {
			marks = append(marks, fmt.Sprintf("#line %d %q\n", start+line, file))
		} else {
			file, start = k.locate(field)
		}
	}
	lines := slices.Collect(strings.Lines(source))
	code := lines[len(lines)-len(marks):]
	for i, mark := range marks {
		code[i] = mark + code[i]
	}
	entryPoint = Symbol(k.Name)
	return fmt.Sprintf("#define %s %s\n", EntryPoint, entryPoint) + strings.Join(lines, ""), entryPoint
}

// locate returns the file and line of the declaration with this name that k uses, or else of k.
func (k *Kernel) locate(name string) (file string, line int) {
	i := k.Decls[max(0, slices.IndexFunc(k.Decls, func(i int) bool { return k.pkg.Decls[i].Name == name }))]
	d := k.pkg.Decls[i]
	if d.Import != "" && d.Path == "" {
		return path.Join(d.Import, d.File), d.Line
	}
	return path.Join(path.Dir(k.pkg.Generated), cmp.Or(d.Path, d.File)), k.pkg.line(i)
}
