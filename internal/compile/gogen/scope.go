package gogen

import (
	"go/token"
	"go/types"
	"strings"

	"github.com/suri/suri/internal/compile/diag"
)

// predeclared lists the names of Go's own that generated code uses.
var predeclared = strings.Fields("bool error false int int8 int16 int32 int64 true uint8 uint16 uint32 uint64")

// A Scope keeps apart the package-level names of one package, its tests and its generated files.
type Scope struct {
	taken map[string]bool
	twins map[string]string // the struct behind each twin, by the twin's name
	errs  *diag.List
}

// NewScope returns the Scope of a package that has the given names. It reports clashes to errs.
func NewScope(taken map[string]bool, errs *diag.List) *Scope {
	return &Scope{taken, make(map[string]string), errs}
}

// Declare takes the names that k's launcher needs.
func (s *Scope) Declare(k *Kernel) {
	name, pos := k.Func.Name(), k.Func.Pos()
	if launcher := LauncherName(name); s.taken[launcher] {
		s.errs.Addf(pos, "the launcher of kernel %s would be %s, but that name is taken; rename one of them", name, launcher)
	}
	s.taken[LauncherName(name)] = true
	for _, needed := range predeclared {
		if obj := k.Func.Pkg().Scope().Lookup(needed); obj != nil {
			s.errs.Addf(obj.Pos(), "generated code needs Go's own %s, which this hides; rename it", needed)
		}
	}
}

// declareTwin takes the name of t's host twin, which the argument at pos calls for. It reports
// whether that has yet to be written.
func (s *Scope) declareTwin(t *types.Named, pos token.Pos) bool {
	name, origin := TwinName(t), t.Obj().Pkg().Path()+"."+t.Obj().Name()
	switch other := s.twins[name]; {
	case other == origin:
		return false
	case other != "":
		s.errs.Addf(pos, "the host twins of %s and %s would both be %s; rename one of the structs", other, origin, name)
		return false
	case s.taken[name]:
		s.errs.Addf(pos, "the host twin of %s would be %s, but that name is taken; rename one of them", t.Obj().Name(), name)
	}
	s.twins[name] = origin
	return true
}
