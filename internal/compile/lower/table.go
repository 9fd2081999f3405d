package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"math"
	"path/filepath"
	"slices"

	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/compile/load"
)

// table lowers a use of the package-level variable v, which must be a constant table.
func (l *lowerer) table(use *ast.Ident, v *types.Var) *ir.Expr {
	const advice = "pass it as an argument"
	d := l.prog.DeclAt(v.Pos())
	if d == nil || d.File.Package.Opaque && !d.File.Package.Compiled() {
		l.refuse(use, "a kernel cannot read the variable %s.%s; %s", v.Pkg().Name(), v.Name(), advice)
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
	if pos, verb := l.firstWrite(v, d.File.Package, l.home); pos.IsValid() {
		where := l.prog.Fset.Position(pos)
		l.refuse(use, "a kernel cannot read %s, since %s:%d %s it; %s", v.Name(), filepath.Base(where.Filename), where.Line, verb, advice)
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
	if content.Type.HasPointers() || content.Any(computed) {
		l.refuse(use, "a kernel cannot read %s, whose elements are not all made of finite constants; %s", v.Name(), advice)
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

// computed reports whether C has no constant for e, whatever its parts are.
func computed(e *ir.Expr) bool {
	if e.Op == ir.Const {
		return e.Type.Kind == ir.Float && (math.IsNaN(e.Float64()) || math.IsInf(e.Float64(), 0))
	}
	return e.Op != ir.Zero && e.Op != ir.Compose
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

// firstWrite returns where one of pkgs stores in v or, while it is being initialised, lets a
// reference to v go elsewhere. It returns no position if none does.
func (l *lowerer) firstWrite(v *types.Var, pkgs ...*load.Package) (pos token.Pos, verb string) {
	find := func(root ast.Node, places func(ast.Node) []ast.Expr) bool {
		for n := range ast.Preorder(root) {
			for _, place := range places(n) {
				if !pos.IsValid() && owner(l.info, place, true) == v {
					pos = place.Pos()
				}
			}
		}
		return pos.IsValid()
	}
	var startup []*load.Decl
	for _, pkg := range pkgs {
		for _, f := range pkg.Files {
			if find(f.Syntax, l.storedBy) {
				return pos, "changes"
			}
			for _, d := range f.Decls {
				if d.RunsAtStart() {
					startup = l.prog.Uses(d, startup)
				}
			}
		}
	}
	for _, d := range startup {
		if !slices.Contains(l.uses, d) && find(d.Syntax, l.lentBy) { // package opt sees what the kernel's own code writes
			return pos, "may change"
		}
	}
	return token.NoPos, ""
}

// storedBy returns the places and slices in which n stores.
func (l *lowerer) storedBy(n ast.Node) []ast.Expr {
	if call, ok := n.(*ast.CallExpr); ok && slices.Contains([]string{"copy", "clear"}, l.builtinName(call.Fun)) {
		return call.Args[:min(1, len(call.Args))]
	}
	return assignedBy(n)
}

// lentBy returns the expressions through which n gives other code the means to store.
func (l *lowerer) lentBy(n ast.Node) []ast.Expr {
	var given []ast.Expr
	switch n := n.(type) {
	case *ast.UnaryExpr:
		if n.Op == token.AND {
			return []ast.Expr{n.X}
		}
	case *ast.SelectorExpr:
		if sel := l.info.Selections[n]; takesAddress(sel) || sel != nil && sel.Kind() == types.MethodVal && indirect(sel.Recv()) {
			return []ast.Expr{n.X}
		}
	case *ast.CallExpr:
		if l.builtinName(n.Fun) == "" {
			given = n.Args
		}
	case *ast.AssignStmt:
		given = n.Rhs
	case *ast.ValueSpec:
		given = n.Values
	case *ast.ReturnStmt:
		given = n.Results
	case *ast.CompositeLit:
		given = n.Elts
	case *ast.KeyValueExpr:
		given = []ast.Expr{n.Value}
	}
	return slices.DeleteFunc(slices.Clone(given), func(e ast.Expr) bool { return !indirect(l.info.TypeOf(e)) })
}
