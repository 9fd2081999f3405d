package ir

// A Level is a set of vector instructions for which a CPU kernel is compiled.
type Level int

// The levels. Baseline is SSE2 or NEON.
const (
	Baseline Level = iota
	AVX2
	AVX512
	Levels // their number
)

// VectorBytes returns the size of a vector register.
func (l Level) VectorBytes() int { return 16 << l }

// The types of vector registers, whose size depends on the level. A mask has a truth value for each
// element of a vector of 32-bit or of 64-bit numbers.
var (
	VecU32 = scalar(Unsigned, "vu32", 4)
	VecU64 = scalar(Unsigned, "vu64", 8)
	VecF32 = scalar(Float, "vf32", 4)
	VecF64 = scalar(Float, "vf64", 8)
	Mask32 = scalar(BoolKind, "vm32", 4)
	Mask64 = scalar(BoolKind, "vm64", 8)
)

// A Routine is a function that runs rounds of a loop in vector lanes. It is compiled apart for each
// level, and called by an Effect.
//
// Its first two parameters are the bounds of the loop. Its result is the first round that it has not
// run. A Fault in it does not end it, but replaces any earlier one; the thread ends when it returns.
type Routine struct {
	Params []*Var
	Body   []Stmt
	Result *Expr
	Packs  int          // it has this many lanes for each 32-bit element of a register
	Space  int64        // the bytes that it needs for each lane, at LaneSpace
	At     [Levels]bool // the levels at which it is used
	SSE2   bool         // Baseline counts on amd64 too, where few machines lack AVX2
	Races  bool         // it runs no rounds if scalar code has lately been faster
}

// Lanes returns the number of rounds that r runs at once.
func (r *Routine) Lanes(l Level) int { return r.Packs * l.VectorBytes() / 4 }

// The names of I64 constants of the prelude. All but the first are for use in a Routine.
const (
	VectorLevel = "suri_level"
	LaneCount   = "suri_lanes"
	LaneSpace   = "suri_space"
)

// routine checks r, which sees nothing of the kernel but its parameters.
func (v *verifier) routine(r *Routine) {
	own := &verifier{vars: make(map[*Var]bool), labels: make(map[*Label]bool)}
	for _, param := range r.Params {
		own.declare(param)
	}
	own.list(r.Body)
	v.errs = append(v.errs, own.errs...)
}
