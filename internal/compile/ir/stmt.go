package ir

import (
	"cmp"
	"go/token"
	"go/types"

	"github.com/suri/suri/internal/runtime/kernel"
)

// A Func is a kernel, lowered for one target.
type Func struct {
	Name      string
	Pos       token.Pos
	Target    Target
	FastMath  bool
	Scalar    bool // on the CPU, the width of vectors makes little difference to it
	Registers int  // if not 0, about the most that a GPU thread may use
	Indexing  kernel.Indexing
	Workspace kernel.Workspace
	Args      *Var
	Regions   []*Region
	Formats   []string // of the lines that it prints: see kernel.Log
	Body      []Stmt

	// Strides are the parts of Args that are 1 in most launches: the last stride of each view.
	Strides []*Expr
}

// A Region is a Shared or Private slice.
type Region struct {
	Data    *Var  // points to its first element
	Len     *Expr // for a block or, if Private, a thread; made of constants, arguments and ThreadCount
	Private bool
	Dynamic bool // it is carved from the scratch memory that the launch provides
}

// A Site is a place where a kernel can fault.
type Site struct {
	Pos     token.Pos
	Kind    kernel.SiteKind
	Err     *types.Var // for SiteFail
	Message string     // for SitePanic
}

// A Stmt is one of the types below. Bodies may be shared between statements.
type Stmt interface{ stmt() }

type (
	// Decl declares Var, for the rest of its statement list.
	Decl struct {
		Var  *Var
		Init *Expr
	}

	// Assign stores Src in the place Dst.
	Assign struct {
		Dst, Src *Expr
		Pos      token.Pos
	}

	// Check faults at Site, reporting A and B, unless A Op B. Op is Lt, Le or Ne, and compares the
	// two I64 values as unsigned.
	Check struct {
		Op   Op
		A, B *Expr
		Site Site

		Unless *Expr // if not nil, an assumption under which it is sure to pass
	}

	// Fault always faults.
	Fault struct {
		A, B *Expr
		Site Site
	}

	// Effect calls a function of the prelude, and declares Result, if there is one, to hold its value.
	Effect struct {
		Result *Var
		Kind   EffectKind
		Name   string
		Args   []*Expr
		Pos    token.Pos

		// Atomic, if not nil, says that Args[0] is the address of an atomic operation.
		// It returns the operation's new value, given the old and the other Args.
		Atomic func(old *Expr, operands []*Expr) *Expr
		Writes bool // through Args[0]

		Routine *Routine // if not nil, what it calls instead
	}

	// If chooses between two lists.
	If struct {
		Cond       *Expr
		Then, Else []Stmt
		Pos        token.Pos

		// Versioned says that Else is right whatever Cond is. Then does the same, faster.
		Versioned bool
	}

	// Block is a list that Exit can leave.
	Block struct {
		Label *Label
		Body  []Stmt
	}

	// Exit jumps to the end of an enclosing Block.
	Exit struct{ Label *Label }

	// Loop repeats its body until an Exit leaves it.
	Loop struct {
		Body    []Stmt
		Pos     token.Pos
		Watches bool // now and then it looks whether the stream has faulted, and ends the thread if so
	}

	// For runs its body with Var at Lo, Lo+Step, ... while that is less than Hi. Hi and Step do not
	// change meanwhile, and Var does not overflow.
	For struct {
		Var          *Var
		Lo, Hi, Step *Expr
		Body         []Stmt
		Pos          token.Pos
		Spread       Spread
		Hint         Hint

		// Axes, if Var counts the cells of a grid on a GPU, give a cell's place, slowest first.
		// Each is Below its extent. Body declares those that it uses, unless the only one is Var.
		Axes []*Var
	}
)

// An EffectKind sets apart the effects that are compiled in some special way.
type EffectKind uint8

// The kinds of effect.
const (
	Plain      EffectKind = iota
	Wide                  // a load or store of a vector, at Args[0]
	Collective            // all threads of a group take part
	Publish
	Await // the function returns false if the thread must end, and gives its value through a last argument
	Print // a line, which must appear even if a later check fails
)

// A Label names a Block.
type Label struct{ Used bool }

// A Spread says how a For's iterations are shared between threads.
type Spread uint8

// The spreads. Iterations of all but Serial may run in any order.
const (
	Serial     Spread = iota
	OverGroup         // over a block or a warp
	OverLaunch        // over the launch
)

// A Hint says how a For is best compiled.
type Hint uint8

// The hints.
const (
	NoHint      Hint = iota
	Unroll           // wholly: the count is a constant
	Pipeline         // a few rounds at a time, so that their loads overlap
	Rolled           // not at all: it is a slow path
	Lanes            // into vector instructions: the count is a few vectors
	Groups           // in unrolled groups of 32
	Independent      // without tests for overlap: no round touches what another writes
)

func (*Decl) stmt()   {}
func (*Assign) stmt() {}
func (*Check) stmt()  {}
func (*Fault) stmt()  {}
func (*Effect) stmt() {}
func (*If) stmt()     {}
func (*Block) stmt()  {}
func (*Exit) stmt()   {}
func (*Loop) stmt()   {}
func (*For) stmt()    {}

// Holds returns the condition under which c passes.
func (c *Check) Holds() *Expr {
	return Binary(OrElse, cmp.Or(c.Unless, Truth(false)), Binary(c.Op, Cast(U64, c.A), Cast(U64, c.B)))
}

// Trips returns the number of rounds in f, if that is a constant.
func (f *For) Trips() (int64, bool) {
	if f.Lo.Op != Const || f.Hi.Op != Const || !f.Step.Is(1) || !f.Hi.NonNegative() || !f.Lo.NonNegative() && (f.Lo.Type.Kind == Unsigned || f.Hi.Int64()-f.Lo.Int64() < 0) {
		return 0, false
	}
	return max(0, f.Hi.Int64()-f.Lo.Int64()), true
}

// BlockLen returns the elements that r takes for a whole block.
func (r *Region) BlockLen(target Target) *Expr {
	if r.Private && target.SIMT() {
		return r.Len.Times(Prelude(ThreadCount, I64))
	}
	return r.Len
}

// RegionOf returns the region whose Data is v, or nil.
func (fn *Func) RegionOf(v *Var) *Region {
	for _, r := range fn.Regions {
		if r.Data == v {
			return r
		}
	}
	return nil
}

// Position returns where s stands in the source, if that is known.
func Position(s Stmt) token.Pos {
	switch s := s.(type) {
	case *Decl:
		return s.Var.Pos
	case *Assign:
		return s.Pos
	case *Check:
		return s.Site.Pos
	case *Fault:
		return s.Site.Pos
	case *Effect:
		return s.Pos
	case *If:
		return s.Pos
	case *Loop:
		return s.Pos
	case *For:
		return s.Pos
	}
	return token.NoPos
}

// IsLoop reports whether s is a For or a Loop.
func IsLoop(s Stmt) bool { return Is[*For](s) || Is[*Loop](s) }

// Is reports whether s is of type S.
func Is[S Stmt](s Stmt) bool {
	_, ok := s.(S)
	return ok
}

// FinalExit returns the jump in which list ends, or nil.
func FinalExit(list []Stmt) (exit *Exit) {
	if len(list) > 0 {
		exit, _ = list[len(list)-1].(*Exit)
	}
	return exit
}
