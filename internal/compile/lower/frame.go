package lower

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/compile/load"
)

// A frame is one inlined call.
type frame struct {
	name     string
	decl     *load.Decl
	syntax   *ast.BlockStmt
	caller   *frame
	callPos  token.Pos
	outer    *frame // where a function literal was written
	passed   bool   // the caller had it as a value
	typeArgs map[*types.TypeParam]types.Type
	changes  mutations
	vars     map[types.Object]value
	targets  []*target

	// pending holds the results of a statement's calls, which are made before the rest of it.
	pending map[ast.Expr][]*ir.Expr

	signature *types.Signature
	top       *list      // the body's outermost statements
	end       *ir.Label  // where a return goes
	results   []*ir.Expr // variables or, after a return that ends the body, the values themselves
}

// A value is data, or else a function, which is always known while compiling.
type value struct {
	data *ir.Expr
	fn   *function
}

func (l *lowerer) newFrame(d *load.Decl, name string, callPos token.Pos) *frame {
	if l.mutations[d] == nil {
		l.mutations[d] = findMutations(l.info, d.Syntax)
	}
	return &frame{
		name: name, decl: d, caller: l.frame, callPos: callPos, changes: l.mutations[d],
		typeArgs: make(map[*types.TypeParam]types.Type),
		vars:     make(map[types.Object]value),
		pending:  make(map[ast.Expr][]*ir.Expr),
	}
}

func (f *frame) bindTypes(params *types.TypeParamList, args []types.Type) {
	for i := range min(params.Len(), len(args)) {
		f.typeArgs[params.At(i)] = args[i]
	}
}

// lookup returns what a local name stands for.
func (l *lowerer) lookup(obj types.Object) value {
	for f := l.frame; f != nil; f = f.outer {
		if v, ok := f.vars[obj]; ok {
			return v
		}
	}
	// Its declaration was refused. A stand-in lets the rest of the statement be checked.
	form, _ := l.translate(l.frame.substitute(obj.Type()), nil)
	if form == nil {
		panic(giveUp{})
	}
	l.guessed, l.failed = true, true
	return value{data: l.variable(obj.Name(), obj.Pos(), ir.ZeroOf(form))}
}

// define brings a variable into being with the value v. obj may be nil or blank, and v
// empty if it was refused.
func (l *lowerer) define(obj types.Object, v value) {
	if obj == nil || obj.Name() == "_" || obj.Name() == "" || v == (value{}) {
		return
	}
	change := l.frame.changes[obj]
	switch {
	case v.fn != nil:
		if change != 0 {
			l.refuse(at(obj.Pos()), "%s holds a function, so a kernel cannot reassign it or take its address", obj.Name())
		}
	case v.data.Type.Size == 0:
		v.data = ir.ZeroOf(v.data.Type)
	case change == 0:
		v.data = l.keep(obj.Name(), v.data)
	default:
		v.data = l.variable(obj.Name(), obj.Pos(), v.data)
		v.data.Var.Aliased = change&aliased != 0
	}
	l.frame.vars[obj] = v
}

// at is a node that is only a position.
type at token.Pos

func (p at) Pos() token.Pos { return token.Pos(p) }
func (p at) End() token.Pos { return token.Pos(p) }

// body lowers a function in the current frame, and returns its results.
// args begins with the receiver, if there is one.
func (l *lowerer) body(header *ast.FuncType, body *ast.BlockStmt, sig *types.Signature, args []value) []*ir.Expr {
	f := l.frame
	f.syntax, f.signature, f.end = body, sig, new(ir.Label)
	if sig.Recv() != nil {
		l.define(sig.Recv(), args[0])
		args = args[1:]
	}
	for i, arg := range args {
		l.define(sig.Params().At(i), arg)
	}
	for result := range sig.Results().Variables() {
		zero := ir.ZeroOf(l.irType(header.Results, result.Type()))
		l.define(result, value{data: zero})
		f.results = append(f.results, l.variable("result", result.Pos(), zero))
	}
	l.labelled(f.end, func() {
		f.top = l.out
		l.stmts(body.List)
	})
	return f.results
}

func (l *lowerer) returnStmt(s *ast.ReturnStmt) {
	f := l.frame
	l.leave(s, f.targets)
	var values []*ir.Expr
	for i, v := range l.values(s.Results, func(i int) types.Type { return f.signature.Results().At(i).Type() }) {
		values = append(values, l.keep(f.results[i].Var.Name, v.data))
	}
	for i := len(values); i < len(f.results); i++ {
		result := f.results[i]
		if named, ok := f.vars[f.signature.Results().At(i)]; ok {
			result = named.data
		}
		values = append(values, result)
	}
	if l.out == f.top && !f.end.Used {
		f.results, l.out.ended = values, true
		return
	}
	for i, v := range values {
		l.assign(s.Pos(), f.results[i], v)
	}
	l.exit(f.end)
}
