package lower

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"
	"strings"

	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/runtime/kernel"
)

const printAdvice = "use println"

// printLine lowers a call of println. The kernel records a format and the bits of each value, and
// the host makes the text: see kernel.Log.
func (l *lowerer) printLine(call *ast.CallExpr) {
	var (
		fields   []string
		operands []ast.Expr
	)
	for _, arg := range call.Args {
		if v := l.info.Types[arg].Value; v != nil && v.Kind() == constant.String {
			fields = append(fields, strings.ReplaceAll(constant.StringVal(v), "%", "%%"))
			continue
		}
		operands = append(operands, arg)
		if results, several := l.info.TypeOf(arg).(*types.Tuple); several {
			for r := range results.Variables() {
				fields = append(fields, l.verb(arg, r.Type()))
			}
		} else {
			fields = append(fields, l.verb(arg, l.goType(arg)))
		}
	}
	var words []*ir.Expr
	for _, x := range data(l.values(operands, func(int) types.Type { return nil })) {
		words = append(words, l.words(x)...)
	}
	if len(words) > kernel.MaxLineValues {
		l.refuse(call, "a kernel can print at most %d numbers and bools in a line, and this has %d; use more lines", kernel.MaxLineValues, len(words))
	}
	format := strings.Join(fields, " ")
	if !slices.Contains(l.fn.Formats, format) {
		l.fn.Formats = append(l.fn.Formats, format)
	}
	id := ir.Int(ir.U64, int64(kernel.FormatID(format)))
	l.effect(&ir.Effect{Kind: ir.Print, Name: "suri_println", Args: append(one(id), words...), Pos: call.Pos()}, nil)
}

// verb returns what stands in a format for a value of type t, or refuses that at n.
func (l *lowerer) verb(n ast.Node, t types.Type) string {
	basic, _ := l.frame.substitute(t).Underlying().(*types.Basic)
	if basic == nil || basicTypes[basic.Kind()] == nil {
		l.refuse(n, "a kernel cannot print a value of type %s; println takes numbers, bools and constant strings", l.describe(t))
	}
	var verb rune
	switch form := basicTypes[basic.Kind()]; form.Kind {
	case ir.BoolKind:
		verb = kernel.VerbBool
	case ir.Signed:
		verb = kernel.VerbInt
	case ir.Unsigned:
		verb = kernel.VerbUint
	case ir.Float:
		verb = map[int64]rune{4: kernel.VerbFloat32, 8: kernel.VerbFloat64}[form.Size]
	default:
		verb = map[int64]rune{8: kernel.VerbComplex64, 16: kernel.VerbComplex128}[form.Size]
	}
	return "%" + string(verb)
}

// words returns a number or a bool as a line records it.
func (l *lowerer) words(x *ir.Expr) []*ir.Expr {
	switch x.Type.Kind {
	case ir.Struct:
		x = l.shorten("z", x)
		return append(l.words(x.Member(0)), l.words(x.Member(1))...)
	case ir.Float:
		x = bitCast(x.Type.ToUnsigned(), x)
	default:
	}
	return one(ir.Cast(ir.U64, x))
}
