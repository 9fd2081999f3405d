package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/compile/load"
)

// table lowers a use of the package-level variable v, which must be a constant table.
func (l *lowerer) table(use *ast.Ident, v *types.Var) *ir.Expr {
	const advice = "pass it as an argument"
	d := l.prog.DeclAt(v.Pos())
	if d == nil || d.File.Package.Opaque {
		l.refuse(use, "a kernel cannot read the variable %s; %s", v.Name(), advice)
	}
	if l.tables[v] != nil {
		l.use(d)
		return l.tables[v]
	}
	l.irType(use, v.Type())
	literal := initialiser(d, v)
	if literal == nil {
		l.refuse(use, "a kernel cannot read the package-level variable %s, which is not a table given by a composite literal; make it a constant, or %s", v.Name(), advice)
	}
	if pos := l.firstWrite(d.File.Package, v); pos.IsValid() {
		l.refuse(use, "a kernel cannot read %s, since line %d of its package's %s changes it; %s",
			v.Name(), l.prog.Fset.Position(pos).Line, l.prog.DeclAt(pos).Name(), advice)
	}
	l.use(d)

	l.frame = l.newFrame(d, v.Name(), use.Pos())
	var content *ir.Expr
	slice, isSlice := v.Type().Underlying().(*types.Slice)
	l.nested(func() {
		if l.prepare(literal); isSlice {
			content = l.arrayLiteral(literal, slice.Elem(), 0)
		} else {
			content = l.expr(literal)
		}
	})
	l.frame = l.frame.caller
	if content.Type.HasPointers() || content.Any(func(e *ir.Expr) bool { return e.Op != ir.Const && e.Op != ir.Zero && e.Op != ir.Compose }) {
		l.refuse(use, "a kernel cannot read %s, whose elements are not all constant numbers, arrays and structs; %s", v.Name(), advice)
	}
	if content.Type.Size > 0 {
		content = (&ir.Var{Name: v.Name(), Type: content.Type, Space: ir.Table, Def: content}).Expr()
	}
	if isSlice {
		content = sliceOf(content)
	}
	l.tables[v] = content
	return content
}

// initialiser returns the composite literal with which d initialises v, or nil.
func initialiser(d *load.Decl, v *types.Var) (literal *ast.CompositeLit) {
	ast.Inspect(d.Syntax, func(n ast.Node) bool {
		if spec, ok := n.(*ast.ValueSpec); ok && len(spec.Values) == len(spec.Names) {
			if i := slices.IndexFunc(spec.Names, func(id *ast.Ident) bool { return id.Pos() == v.Pos() }); i >= 0 {
				literal, _ = ast.Unparen(spec.Values[i]).(*ast.CompositeLit)
			}
		}
		return literal == nil
	})
	return literal
}

// firstWrite returns where pkg visibly stores in v, or no position.
func (l *lowerer) firstWrite(pkg *load.Package, v *types.Var) (pos token.Pos) {
	for _, f := range pkg.Files {
		ast.Inspect(f.Syntax, func(n ast.Node) bool {
			places := assignedBy(n)
			if call, ok := n.(*ast.CallExpr); ok && slices.Contains([]string{"copy", "clear"}, l.builtinName(call.Fun)) {
				places = call.Args[:min(1, len(call.Args))]
			}
			for _, place := range places {
				if owner(l.info, place, true) == v {
					pos = place.Pos()
				}
			}
			return !pos.IsValid()
		})
	}
	return pos
}
