package lower

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/suri/suri/internal/compile/diag"
	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/compile/load"
)

// The bounds on inlining, which a few lines of source can make exponential or endless.
const (
	maxCalls = 20_000
	maxDepth = 200
)

// A Context lowers the kernels of one generated package, which share its tables.
type Context struct {
	prog      *load.Program
	errs      *diag.List
	tables    map[*types.Var]*ir.Expr
	mutations map[*load.Decl]mutations
	entered   map[*load.Decl]*frame // the first call of each helper
	helpers   map[string]*ir.Helper
}

// NewContext returns a Context that reports to errs.
func NewContext(prog *load.Program, errs *diag.List) *Context {
	return &Context{prog, errs, make(map[*types.Var]*ir.Expr), make(map[*load.Decl]mutations), nil, make(map[string]*ir.Helper)}
}

// A lowerer holds the state of lowering one kernel for one target.
type lowerer struct {
	*Context
	info   *types.Info
	fn     *ir.Func
	home   *load.Package
	uses   []*load.Decl
	frame  *frame
	out    *list
	place  place
	pos    token.Pos // of the statement being lowered
	calls  int
	failed bool

	views      map[string]bool // the array types to which a slice has been converted
	inHelper   bool            // package math is the C library
	hasTickets bool
	broken     bool // one of uses is not valid Go
	guessed    bool // a variable whose declaration was refused has been used
	exhausted  bool // inlining has gone on too long
}

// A list collects statements.
type list struct {
	stmts []ir.Stmt
	ended bool // by a jump, so the rest is unreachable
}

// Lower lowers an instance of k. It also returns the declarations that this used.
// The Func is nil if there were errors.
func (c *Context) Lower(k *Kernel, inst Instance, target ir.Target) (*ir.Func, []*load.Decl) {
	l := c.newLowerer(k.Decl)
	c.entered = make(map[*load.Decl]*frame)
	l.fn = &ir.Func{Name: k.Decl.File.Package.Name + "." + k.Func.Name() + inst.Suffix, Target: target, FastMath: k.FastMath}
	l.fn.Pos, l.fn.Registers = k.Func.Pos(), k.Registers
	l.frame.bindTypes(k.Func.Signature().TypeParams(), inst.Types)
	l.attempt(func() {
		l.use(k.Decl)
		for _, d := range inst.decls {
			l.use(d)
		}
		l.body(k.Decl.Func().Type, k.Decl.Func().Body, k.Func.Signature(), l.kernelArgs(k))
	})
	if l.failed {
		return nil, nil
	}
	l.fn.Body = moveViews(l.out.stmts, l.views)
	if l.fn.Workspace.Slot == 0 { // or else it covers its items on any grid
		l.fn.Indexing = indexing(l.fn.Body)
	}
	return l.fn, l.uses
}

func (c *Context) newLowerer(d *load.Decl) *lowerer {
	l := &lowerer{Context: c, info: c.prog.Info, home: d.File.Package, out: new(list), views: make(map[string]bool)}
	l.frame = l.newFrame(d, d.Name(), token.NoPos)
	return l
}

// use records that the kernel depends on d, and gives up if that is wrong in itself.
func (l *lowerer) use(d *load.Decl) {
	known := len(l.uses)
	l.uses = l.prog.Uses(d, l.uses)
	for _, used := range l.uses[known:] {
		for _, m := range l.prog.Problems(used) {
			l.errs.Add(m)
			l.broken = true
		}
	}
	if l.broken && slices.ContainsFunc(l.prog.Uses(d, nil), func(used *load.Decl) bool { return len(l.prog.Problems(used)) > 0 }) {
		panic(giveUp{})
	}
}

// giveUp is the panic that abandons a statement whose error has been reported.
type giveUp struct{}

// attempt runs f and, if that gives up, returns false, so that one run can find every error.
func (l *lowerer) attempt(f func()) (ok bool) {
	frame, out, place, targets := l.frame, l.out, l.place, l.frame.targets
	defer func() {
		switch p := recover().(type) {
		case nil:
		case giveUp:
			l.frame, l.out, l.place, frame.targets, l.failed = frame, out, place, targets, true
		default:
			panic(p)
		}
	}()
	f()
	return true
}

// refuse reports an error at n, and gives up. The result is only there to be returned.
func (l *lowerer) refuse(n ast.Node, format string, args ...any) *ir.Expr {
	l.report(n.Pos(), format, args...)
	panic(giveUp{})
}

func (l *lowerer) report(pos token.Pos, format string, args ...any) {
	l.errs.Add(diag.Message{Pos: l.prog.Fset.Position(l.blame(pos)), Text: fmt.Sprintf(format, args...), Calls: l.chain(l.frame)})
	l.failed = true
}

// chain returns the calls that lead to f.
func (c *Context) chain(f *frame) (calls []diag.Call) {
	for ; f.caller != nil; f = f.caller {
		if !f.decl.File.Package.Builtin() {
			entry := f // of the library function that calls f back, if one does
			for entry.caller.caller != nil && entry.caller.decl.File.Package.Builtin() {
				entry = entry.caller
			}
			calls = append(calls, diag.Call{Pos: c.prog.Fset.Position(entry.callPos), Callee: f.name, Caller: entry.caller.name})
		}
	}
	return calls
}

// CallsTo returns the first calls by which the kernel that was lowered last reaches pos.
func (c *Context) CallsTo(pos token.Position) []diag.Call {
	for d, f := range c.entered {
		from, to := c.prog.Fset.Position(d.Syntax.Pos()), c.prog.Fset.Position(d.Syntax.End())
		if from.Filename == pos.Filename && from.Offset <= pos.Offset && pos.Offset < to.Offset {
			return c.chain(f)
		}
	}
	return nil
}

// blame returns pos or, within Suri's own helpers, the call that the user wrote.
func (l *lowerer) blame(pos token.Pos) token.Pos {
	for f := l.frame; f.caller != nil && f.decl.File.Package.Builtin(); f = f.caller {
		pos = f.callPos
	}
	return pos
}
