package harness

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"time"
)

// A Workload is one named measurement.
type Workload struct {
	Name string // such as "babel/triad/float32"

	// Backend restricts the workload to "cpu" or "cuda". Empty means both.
	Backend string

	// OneCore gives the workload a CPU accelerator with a single worker.
	OneCore bool

	// Builds names the compiled peers that Setup will ask for. They are optional:
	// naming them lets the peers of all workloads compile at once, or by [Prebuild].
	Builds []Build

	// Set, if not empty, names the set whose summary counts this workload's speedup.
	Set string

	// Warm, if not nil, launches the workload's kernels once, in a quick Env. On a
	// GPU it is called beforehand, so that the kernels of all workloads compile at once.
	Warm func(env *Env)

	// Setup prepares the input and the contenders. It is not timed.
	Setup func(env *Env) (Case, error)
}

// Require ends a Setup, Run or Check as if it had returned err, unless that is nil. Like a test's
// Fatal, it is for the goroutine that was called.
func Require(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// Must is [Require] for a call that also gives a value, which it returns.
func Must[T any](v T, err error) T {
	Require(err)
	return v
}

type failure struct{ err error }

// attempt returns what f returns, or the error with which Require has ended it.
func attempt[T any](f func() (T, error)) (_ T, err error) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case failure:
			err = p.err
		default:
			panic(p)
		}
	}()
	return f()
}

// A Case is a workload that is ready to run.
type Case struct {
	Ours     Contender
	Baseline Contender // the zero value if there is none

	// Bytes is the memory traffic of one run, if that is what limits it.
	Bytes int64

	// Figures, if not nil, gives further numbers to report. It is called last.
	Figures func() map[string]float64
}

// A Contender is one implementation of a workload.
type Contender struct {
	Name string // a baseline's name in the report

	// Run does the work once and returns the time that it took. The two
	// contenders of a case are run equally often.
	Run func() (time.Duration, error)

	// Check, called after the last Run, says whether the result is right.
	Check func() error
}

// ErrMissing is wrapped by the error of a baseline that is not installed. The
// workload is then measured alone, and its report says why. If Setup returns it,
// the report says only that.
var ErrMissing = errors.New("missing")

var registry = map[string]Workload{}

// Register adds a workload. It panics if the name is taken.
func Register(w Workload) {
	if _, taken := registry[w.Name]; taken {
		panic("harness: two workloads are named " + w.Name)
	}
	registry[w.Name] = w
}

// Workloads returns the registered workloads whose names match, sorted by name.
func Workloads(match *regexp.Regexp) []Workload {
	var found []Workload
	for _, name := range slices.Sorted(maps.Keys(registry)) {
		if match.MatchString(name) {
			found = append(found, registry[name])
		}
	}
	return found
}

// WallTime returns a Run that times f by the host's clock.
func WallTime(f func() error) func() (time.Duration, error) {
	return func() (time.Duration, error) {
		start := time.Now()
		err := f()
		return time.Since(start), err
	}
}

// Repeat calls f n times, or until it fails.
func Repeat(n int, f func() error) (err error) {
	for i := 0; i < n && err == nil; i++ {
		err = f()
	}
	return err
}

// IsReference is the Check of a baseline whose result is the one that Suri's is
// checked against.
func IsReference() error { return nil }
