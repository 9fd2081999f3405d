package differential_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/internal/compile"
	"github.com/suri/suri/internal/compile/differential/randgo"
	"github.com/suri/suri/internal/compile/load"
	"github.com/suri/suri/internal/compile/opt"
	"github.com/suri/suri/internal/compile/testmod"
)

var (
	seed     = flag.Uint64("seed", 1, "the seed of the first package of programs; each further one takes the next")
	programs = flag.Int("programs", perPackage, "how many programs to try")
	nests    = flag.Int("nests", defaultNests, "how many nests of loops to try besides")
	dir      = flag.String("dir", "", "keep the programs, and the command that compares them, in this `folder`")
	eager    = flag.Bool("lanes", false, "run every loop in vector lanes that can be, whatever it costs")
	build    = flag.Bool("build", false, "only build that command")
)

const (
	everyConstruct = 200 // is in so many programs, which CI tries
	perKernel      = 5
	perPackage     = 50

	defaultNests    = 48
	nestsPerPackage = 6

	// The module lies inside Suri's path so that it may import internal packages.
	module = load.Module + "/internal/compile/differential/programs"
)

// sources returns packages of random programs, by name.
func sources(first uint64, programs int, counts randgo.Counts) map[string]string {
	packages := make(map[string]string)
	for seed := first; programs > 0; seed, programs = seed+1, programs-perPackage {
		name := fmt.Sprint("seed", seed)
		packages[name] = randgo.Package(name, seed, (min(programs, perPackage)+perKernel-1)/perKernel, perKernel, counts)
	}
	return packages
}

// nestSources returns packages of random nests, by name.
func nestSources(first uint64, nests int, counts randgo.Counts) map[string]string {
	packages := make(map[string]string)
	for seed := first; nests > 0; seed, nests = seed+1, nests-nestsPerPackage {
		name := fmt.Sprint("nests", seed)
		packages[name] = randgo.Nests(name, seed, min(nests, nestsPerPackage), counts)
	}
	return packages
}

// A group is some packages, by name, that are compiled without some passes.
type group struct {
	packages map[string]string
	disable  []string
}

// groups returns the programs and nests. Half of the packages have every pass. The others each lack
// one of a few sets, which share out the optional passes in a way that the seed decides.
func groups() []group {
	const sets = 4
	groups := make([]group, 1+sets)
	for i := range groups {
		if groups[i].packages = make(map[string]string); *eager {
			groups[i].disable = []string{"rivals"}
		}
	}
	optional := slices.DeleteFunc(opt.Passes(), func(name string) bool { return opt.CanDisable(name) != nil })
	for i, shuffled := range rand.New(rand.NewPCG(*seed, 0)).Perm(len(optional)) {
		groups[1+i%sets].disable = append(groups[1+i%sets].disable, optional[shuffled])
	}
	for _, packages := range []map[string]string{nestSources(*seed, *nests, make(randgo.Counts)), sources(*seed, *programs, make(randgo.Counts))} {
		for i, name := range slices.Sorted(maps.Keys(packages)) {
			groups[i%2*(1+i/2%sets)].packages[name] = packages[name]
		}
	}
	return groups
}

// generate writes the programs and a main package, and compiles the kernels.
func generate(t *testing.T, imports, targets string) (*testmod.Module, *compile.Result) {
	t.Helper()
	return generateFrom(t, groups(), imports, targets)
}

func generateFrom(t *testing.T, groups []group, imports, targets string) (*testmod.Module, *compile.Result) {
	t.Helper()
	testmod.OncePerSuite(t)
	if runtime.GOARCH != "amd64" {
		t.Skip("Go is the reference only on amd64, where it does not fuse multiplication and addition")
	}
	m := testmod.New(t, cmp.Or(*dir, t.TempDir()), module)
	for _, g := range groups {
		for name, source := range g.packages {
			m.Write(name+"/"+name+".go", source)
			imports += fmt.Sprintf("import _ %q\n", module+"/"+name)
		}
	}
	m.Write("main.go", fmt.Sprintf("package main\n\nimport %q\n%s\nfunc main() { differential.Main(%s) }\n",
		load.Module+"/internal/compile/differential", imports, targets))
	all := &compile.Result{Files: make(compile.Files)}
	for _, g := range groups {
		var patterns []string
		for _, name := range slices.Sorted(maps.Keys(g.packages)) {
			patterns = append(patterns, "./"+name)
		}
		if len(patterns) > 0 {
			t.Logf("%v leave out the passes %v", patterns, g.disable)
			result := m.GenerateWith(compile.Options{Verify: true, Disable: g.disable}, patterns...)
			maps.Copy(all.Files, result.Files)
			all.Remarks = append(all.Remarks, result.Remarks...)
		}
	}
	return m, all
}

func TestEveryConstructIsGenerated(t *testing.T) {
	counts := make(randgo.Counts)
	first := sources(1, everyConstruct, counts)
	require.Equal(t, first, sources(1, everyConstruct, make(randgo.Counts)), "a seed must give the same programs")
	require.Equal(t, nestSources(1, defaultNests, counts), nestSources(1, defaultNests, make(randgo.Counts)))
	for name, count := range counts {
		assert.Positive(t, count, name)
	}
	const required = `bool; int; int8; int16; int32; int64; uint; uint8; uint16; uint32; uint64; uintptr; float32; float64;
		complex64; complex128; named scalar type; named constant; embedded field; empty array field; empty struct field;
		array literal; sub-slice; address; value method; pointer method; several results; generic helper; closure; table;
		if; switch; fallthrough; counted for; other for clause; for with a condition; for without a condition;
		range over an integer; range over elements; labelled break; labelled continue; integer min and max; len and cap;
		copy; clear; math: rounding; math/bits: two words; wrapping arithmetic; oversized shift; division; order of evaluation;
		short circuit; tuple assignment; copy of an array or struct; shadowing; NaN, infinity and negative zero;
		pointers to arrays that alias; C keyword as a name; multiply and add; affine index; access under a fixed condition; fault: index; fault: division;
		fault: shift; fault: nil pointer; fault: slice bounds; fault: affine index; fault: panic; fault: device.Fail`
	for name := range strings.SplitSeq(required, ";") {
		assert.Contains(t, counts, strings.TrimSpace(name))
	}
}

func TestTheNestsGiveThePassesWork(t *testing.T) {
	testmod.OncePerSuite(t)
	m := testmod.New(t, t.TempDir(), module)
	for name, source := range nestSources(1, defaultNests, make(randgo.Counts)) {
		m.Write(name+"/"+name+".go", source)
	}
	changed := make(map[string]int)
	for _, step := range testmod.Steps(m.GenerateWith(compile.Options{Dump: "dumps"}, "./...").Dumps) {
		if step.Before != step.After {
			changed[step.Target+" "+step.Pass]++
		}
	}
	t.Log(changed)
	for target, passes := range map[string]string{
		"cpu":  "counted-loops prove-checks hoist-checks",
		"cuda": "counted-loops prove-checks tile-grid assume-checks batch-rounds batch-gathers hoist-checks combine-checks single-round watch-faults narrow restrict",
	} {
		for pass := range strings.FieldsSeq(passes) {
			assert.GreaterOrEqual(t, changed[target+" "+pass], 2, "%s for %s", pass, target)
		}
	}
}
