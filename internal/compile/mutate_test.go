package compile_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"math/rand/v2"
	"slices"
	"strings"
)

// The pieces that mutate grafts in. In each, X is what stood there, and Y any name in the file.
var (
	graftedTypes = strings.Split(`int8|uint64|float32|complex64|bool|string|any|error|struct{}|[0]X|[3]X|[]X|*X|func(X)|`+
		`map[int]X|chan X|struct{ _ X; a [0]int64 }|struct{ f X }|*device.Thread|device.Thread|device.Cell|[1 << 16]X|Y`, "|")
	graftedExprs = strings.Split(`(X)|nil|0|1|-1|1 << 62|1.0|'a'|"a"[0]|true|Y|&X|*X|*&X|*new(X)|-X|!X|<-X|X[:]|X[0]|X[Y]|X.Y|X()|X(Y)|Y(X)|X[int]|`+
		`len(X)|min(X, X)|X / 0|X << Y|X == X|any(X).(int)|[]int{X}[0]|[...]int{5: X}[Y]|struct{ f int }{X}.f|func() int { return X }()|`+
		`identity(X)|identity[int]|first(two(X))|device.WarpSum(t, X)|device.AtomicAdd(&X, 1)|len(device.Shared[int](t, X))|t.Tune(X, 3)|t.Lane()`, "|")
	graftedStmts = strings.Split(`{ X }|X; X|if false { X }|if true { X } else { return }|for { X }|for range 2 { X }|for range 0 { X }|`+
		`for range t.Lanes(2) { X }|L: for { X; break L }|switch { default: X }|switch Y { case Y: X }|func() { X }()|X; return|X; break|`+
		`X; continue|X; panic("no")|X; t.Sync()|_ = Y; X|_ = &Y; X|Y = Y; X|Y, Y = Y, Y; X|Y := Y; X|Y++; X|var _ = Y; X|type Y int; X|const Y = 1; X|`+
		`for _, _ = range Y { X }|for _, v := range Y { _ = v; X }|clear(Y); X|copy(Y, Y); X|_, _ = two(Y); X|defer func() { X }()|;`, "|")
)

// mutate returns source with one random change. The result parses, but is often wrong in other ways.
func mutate(random *rand.Rand, source []byte) []byte {
	pick := func(list []string) string { return list[random.IntN(len(list))] }
	file, _ := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	span := func(n ast.Node) (int, int) { return int(n.Pos() - file.FileStart), int(n.End() - file.FileStart) }
	text := func(n ast.Node) string {
		from, to := span(n)
		return string(source[from:to])
	}

	var types, exprs, stmts []ast.Node
	var names []string
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.ImportSpec:
			return false
		case *ast.Field:
			types = append(types, n.Type)
		case *ast.ArrayType:
			types = append(types, n.Elt)
		case *ast.BlockStmt:
			for _, s := range n.List {
				stmts = append(stmts, s)
			}
		case *ast.Ident:
			names = append(names, n.Name)
		}
		if e, ok := n.(ast.Expr); ok && e != file.Name {
			exprs = append(exprs, e)
		}
		return true
	})

	for {
		class := random.IntN(3)
		nodes, grafts := [][]ast.Node{types, exprs, stmts}[class], [][]string{graftedTypes, graftedExprs, graftedStmts}[class]
		old, graft := nodes[random.IntN(len(nodes))], pick(grafts)
		if graft = strings.NewReplacer("X", text(old), "Y", pick(names)).Replace(graft); random.IntN(5) == 0 {
			graft = text(nodes[random.IntN(len(nodes))])
		}
		from, to := span(old)
		mutant := slices.Concat(source[:from], []byte(graft), source[to:])
		if _, err := parser.ParseFile(token.NewFileSet(), "", mutant, parser.SkipObjectResolution); err == nil {
			return mutant
		}
	}
}
