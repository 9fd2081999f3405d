package compile

import (
	"crypto/sha256"
	"fmt"
	"go/token"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/suri/suri/internal/compile/cgen"
	"github.com/suri/suri/internal/compile/diag"
	"github.com/suri/suri/internal/compile/gogen"
	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/compile/load"
	"github.com/suri/suri/internal/compile/lower"
)

// A Result is what a run of the compiler gives. If there are Errors, Files is empty.
type Result struct {
	Files   Files
	Dumps   Files // the IR of each kernel after each pass, if Options.Dump asks
	Errors  []diag.Message
	Remarks []diag.Message // what became of each loop on the CPU
}

// Options are for those who work on the compiler. The zero value is for everyone else.
type Options struct {
	Disable []string // optional passes to leave out
	Verify  bool     // the IR, after every pass
	Dump    string   // a folder for Result.Dumps
}

// Generate compiles the kernels of the packages that match patterns in dir, and verifies the IR.
// It writes nothing.
func Generate(dir string, patterns ...string) (*Result, error) {
	return Options{Verify: true}.Generate(dir, patterns...)
}

// Generate is the function of that name, with options.
func (o Options) Generate(dir string, patterns ...string) (*Result, error) {
	fset := token.NewFileSet()
	c := &compiler{Options: o, errs: &diag.List{Fset: fset}, remarks: &diag.List{Fset: fset}, files: make(Files), dumps: make(Files), scopes: make(map[string]*gogen.Scope)}
	var err error
	if c.prog, err = load.Load(dir, patterns, c.errs); err != nil {
		return nil, err
	}
	slices.SortStableFunc(c.prog.Units, func(a, b *load.Unit) int { return int(a.Variant) - int(b.Variant) })
	for _, u := range c.prog.Units {
		c.files.forget(u.Dir)
	}
	for _, u := range c.prog.Units {
		if err := c.unit(u); err != nil {
			return nil, err
		}
	}
	if c.errs.Len() > 0 {
		return &Result{Errors: c.errs.Sorted()}, nil
	}
	return &Result{Files: c.files, Dumps: c.dumps, Remarks: c.remarks.Sorted()}, nil
}

type compiler struct {
	Options
	prog          *load.Program
	errs, remarks *diag.List
	files, dumps  Files
	scopes        map[string]*gogen.Scope // by package
}

func (c *compiler) unit(u *load.Unit) error {
	if len(u.Kernels) == 0 || c.prog.Unreadable {
		return nil
	}
	b := &builder{compiler: c, context: lower.NewContext(c.prog, c.errs), cpu: make(map[*load.File]*cgen.File), gpu: cgen.NewFile(ir.GPU, c.place), indices: make(map[string]int)}
	if c.scopes[u.Package.Path] == nil {
		c.scopes[u.Package.Path] = gogen.NewScope(u.Taken(), c.errs)
	}
	scope := c.scopes[u.Package.Path]
	var kernels []*gogen.Kernel
	complete := true
	for _, d := range u.Kernels {
		if k := b.context.Kernel(d); k != nil {
			compiled := b.kernel(k)
			kernels, complete = append(kernels, compiled), complete && len(compiled.Compiled) == len(k.Instances)
			scope.Declare(compiled)
		}
	}
	if !complete || len(kernels) == 0 {
		return nil
	}

	names := layouts[u.Variant]
	cPath := u.Path + "/internal/" + names.cPackage
	source, err := gogen.Launchers(c.prog, u, kernels, cPath, scope)
	if err != nil {
		return fmt.Errorf("%s: %w", u.Path, err)
	}
	c.files[filepath.Join(u.Dir, names.launchers)] = source
	var symbols []string
	code := make(map[string]string)
	for _, f := range u.Package.Files {
		if file := b.cpu[f]; file != nil {
			stem := strings.TrimSuffix(filepath.Base(f.Path), ".go")
			symbol := fmt.Sprintf("suri_entry_%.8x", sha256.Sum256([]byte(cPath+"/"+stem+"_cpu.c")))
			main, included := file.C(stem, symbol)
			symbols, code[stem+"_cpu.c"] = append(symbols, symbol), main
			maps.Copy(code, included)
		}
	}
	code[cgen.PreludeName] = cgen.Prelude(slices.Sorted(maps.Values(code)))
	for name, text := range gogen.CPackage(names.cPackage, code, symbols, b.gpu.CUDA()) {
		c.files[filepath.Join(u.Dir, "internal", names.cPackage, name)] = text
	}
	return nil
}

func (c *compiler) place(pos token.Pos) cgen.Place {
	d := c.prog.DeclAt(pos)
	return cgen.Place{Decl: d.Name(), Line: c.prog.Fset.PositionFor(pos, false).Line - d.Line}
}

// A builder compiles the kernels of one unit.
type builder struct {
	*compiler
	context *lower.Context
	cpu     map[*load.File]*cgen.File
	gpu     *cgen.File
	indices map[string]int // of the code so far, so that instances such as int and int64 share theirs
}

func (b *builder) kernel(k *lower.Kernel) *gogen.Kernel {
	out := &gogen.Kernel{Kernel: k}
	if b.cpu[k.Decl.File] == nil {
		b.cpu[k.Decl.File] = cgen.NewFile(ir.CPU, b.place)
	}
	cFile := b.cpu[k.Decl.File]
	for _, inst := range k.Instances {
		cpu, uses := b.context.Lower(k, inst, ir.CPU)
		gpu, gpuUses := b.context.Lower(k, inst, ir.GPU)
		if cpu == nil || gpu == nil {
			continue
		}
		compiled := gogen.Instance{Instance: inst, CPU: cpu, GPU: gpu, Uses: uses}
		for _, d := range gpuUses {
			compiled.Uses = b.prog.Uses(d, compiled.Uses)
		}
		cgen.NumberSites(cpu, &compiled.Sites)
		errs := &diag.List{Fset: b.errs.Fset}
		cost := b.optimise(cpu, errs).Cost
		compiled.Tuning = b.optimise(gpu, errs)
		compiled.Tuning.Cost = cost
		for _, m := range errs.Sorted() {
			m.Calls = b.context.CallsTo(m.Pos)
			b.errs.Add(m)
		}
		cpuCode, gpuCode := cFile.Print(cpu, &compiled.Sites), b.gpu.Print(gpu, &compiled.Sites)
		key := k.Func.Name() + cpu.Args.Type.Name + cpuCode.Body + gpuCode.Body
		if _, ok := b.indices[key]; !ok {
			index := len(b.indices)
			b.indices[key] = index
			cFile.Add(cpuCode, index)
			b.gpu.Add(gpuCode, index)
		}
		compiled.Index = b.indices[key]
		out.Compiled = append(out.Compiled, compiled)
	}
	return out
}
