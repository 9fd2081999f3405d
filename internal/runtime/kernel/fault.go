package kernel

import (
	"errors"
	"fmt"
)

// The causes of a Fault, other than the errors given to device.Fail.
var (
	ErrOutOfRange    = errors.New("out of range")
	ErrDivideByZero  = errors.New("integer divide by zero")
	ErrNegativeShift = errors.New("negative shift amount")
	ErrNilPointer    = errors.New("nil pointer dereference")
	ErrDivergent     = errors.New("only some threads reached this barrier or collective")
	ErrPanic         = errors.New("panic")
)

// A Fault is a failure inside a kernel. Back ends hand it to the user as an acc.Fault.
type Fault struct { //nolint:errname // named as hardware names it
	Kernel        string
	File          string
	Line          int
	Err           error
	Index, Length int    // if Err is ErrOutOfRange
	Values        [2]int // as given to device.Fail

	kind SiteKind
}

// A SiteKind is a way in which a kernel can fault.
type SiteKind int

// Generated code holds these values.
const (
	SiteIndex SiteKind = iota
	SiteSlice
	SiteDivide
	SiteShift
	SiteNil
	SitePanic // reports one of Kernel.Errors, without values
	SiteFail  // reports one of Kernel.Errors
)

// The ways in which the use of a view can fault. Its axis is added to each of the first three.
const (
	SiteCell  SiteKind = 16 + MaxRank*iota // an index
	SiteCut                                // a bound of a sub-view
	SiteShape                              // a length, stride or step
	SiteAxis                               // the number of an axis
	SiteFit                                // more elements than there are
	SiteCount                              // more cells than can be counted
)

// MaxRank is the most axes that a view has.
const MaxRank = 4

// A Site is a place where a kernel can fault: an index in Package.Decls, a line counted from the
// start of that declaration, a SiteKind, and for SitePanic and SiteFail an index in Kernel.Errors.
type Site [4]int

// NewFault returns a fault of the given kind, not yet tied to a kernel or a line.
// Only SitePanic and SiteFail use err.
func NewFault(kind SiteKind, a, b int, err error) *Fault {
	f := &Fault{kind: kind, Err: err}
	switch kind {
	case SiteDivide:
		f.Err = ErrDivideByZero
	case SiteShift:
		f.Err = ErrNegativeShift
	case SiteNil:
		f.Err = ErrNilPointer
	case SiteFail:
		f.Values = [2]int{a, b}
	case SitePanic:
	default:
		f.Err, f.Index, f.Length = ErrOutOfRange, a, b
	}
	return f
}

// Panic returns the cause of a fault for a kernel that panicked with value.
func Panic(value any) error { return fmt.Errorf("%w: %v", ErrPanic, value) }

// Error says what went wrong, with the values.
func (f *Fault) Error() string {
	switch {
	case f.kind == SiteFail:
		if d, ok := f.Err.(interface{ Describe(a, b int) string }); ok {
			return d.Describe(f.Values[0], f.Values[1])
		}
		return fmt.Sprintf("%v (%d, %d)", f.Err, f.Values[0], f.Values[1])
	case !errors.Is(f.Err, ErrOutOfRange):
		return fmt.Sprint(f.Err)
	case f.kind >= SiteCell:
		return f.ofView()
	case f.kind == SiteSlice:
		return fmt.Sprintf("slice bound %d is out of range: the limit is %d", f.Index, f.Length)
	default:
		return fmt.Sprintf("index %d is out of range for length %d", f.Index, f.Length)
	}
}

func (f *Fault) ofView() string {
	switch axis := f.kind % MaxRank; f.kind - axis {
	case SiteCell:
		return fmt.Sprintf("index %d is out of range for axis %d, of length %d", f.Index, axis, f.Length)
	case SiteCut:
		return fmt.Sprintf("bound %d is out of range for axis %d: the limit is %d", f.Index, axis, f.Length)
	case SiteShape:
		return fmt.Sprintf("%d is out of range for axis %d: a length or stride is at least 0, and a step at least 1", f.Index, axis)
	case SiteAxis:
		return fmt.Sprintf("axis %d is out of range for a view of %d axes", f.Index, f.Length)
	case SiteCount:
		return fmt.Sprintf("the view has too many cells: it must have fewer than %d", f.Length)
	default:
		return fmt.Sprintf("the view spans at least %d elements, but there are %d", f.Index, f.Length)
	}
}

// Control is the memory through which a running kernel reports its first fault and draws tickets.
// Its layout is that of suri_control in the preludes. It starts zeroed, apart from Report, and
// serves one launch at a time; a launch that does not fault leaves it as it was.
type Control struct {
	Failed uint32 // not zero once a thread has faulted; written last
	Site   uint32 // index in Kernel.Sites
	Kernel uint64 // ID
	A, B   int64
	Ticket uint64

	// Report is, on a GPU, the device address of a second Control in pinned host memory.
	// The faulting thread fills in that one, so the host learns of a fault without a copy.
	Report uint64

	// Log is the address of a Log, for a kernel that prints. It follows suri_control, so that
	// the code of other kernels need not know of it.
	Log uint64
}

// Err returns the recorded *Fault, or nil. No kernel may be writing to c.
func (c *Control) Err() error {
	if c.Failed == 0 {
		return nil
	}
	k := registry[c.Kernel]
	site := k.Sites[c.Site]
	decl, line, kind := site[0], site[1], SiteKind(site[2])
	var err error
	if kind == SitePanic || kind == SiteFail {
		err = k.Errors()[site[3]]
	}
	f := NewFault(kind, int(c.A), int(c.B), err)
	f.Kernel, f.File, f.Line = k.Name, k.pkg.Decls[decl].File, k.pkg.line(decl)+line
	return f
}
