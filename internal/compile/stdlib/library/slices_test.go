package library

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"sort"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/stream"
)

// A list is the first n of some small numbers, and one to look for.
type list struct {
	items  [60]int
	n, key int
}

func lists() (all []list) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 183 {
		l := list{n: i % 61, key: random.IntN(40)}
		for k := range l.items {
			l.items[k] = random.IntN(40)
		}
		if i%4 == 0 {
			slices.Sort(l.items[:l.n])
		}
		all = append(all, l)
	}
	return all
}

func odd(v int) bool        { return v%2 == 1 }
func sameTen(a, b int) bool { return a/10 == b/10 }
func byTens(a, b int) int   { return cmp.Compare(a/10, b/10) }

type answers struct {
	numbers [17]int
	truths  [12]bool
}

func ask(l *list) (a answers) {
	x, half := l.items[:l.n], l.items[l.n/2:l.n]
	at, found := slices.BinarySearch(x, l.key)
	atFunc, foundFunc := slices.BinarySearchFunc(x, l.key, byTens)
	place, there := sort.Find(len(x), func(i int) int { return l.key - x[i] })
	some := l.items[:max(l.n, 1)]
	a.numbers = [...]int{
		at, atFunc, place, sort.SearchInts(x, l.key), sort.Search(len(x), func(i int) bool { return x[i] > l.key }), sort.IntSlice(x).Search(7),
		slices.Index(x, l.key), slices.IndexFunc(x, odd), slices.Compare(x, half), slices.CompareFunc(x, half, byTens),
		slices.Min(some), slices.Max(some), slices.MinFunc(some, byTens), slices.MaxFunc(some, byTens),
		cap(slices.Clip(x)), cmp.Or(l.key%2, l.key%3, 9), cmp.Compare(l.key, l.n),
	}
	a.truths = [...]bool{
		found, foundFunc, there, slices.Contains(x, l.key), slices.ContainsFunc(half, odd),
		slices.Equal(x, half), slices.EqualFunc(x[:len(half)], half, sameTen), slices.IsSorted(x), slices.IsSortedFunc(x, cmp.Compare[int]),
		sort.IntsAreSorted(x), sort.IsSorted(sort.IntSlice(x)), sort.SliceIsSorted(x, func(i, j int) bool { return x[i] < x[j] }),
	}
	return a
}

//suri:kernel
func askAll(t *device.Thread, out []answers, in []list) {
	for i := range t.Grid(len(in)) {
		out[i] = ask(&in[i])
	}
}

func TestQuestionsGetGosAnswers(t *testing.T) {
	in := lists()
	everywhere(t, func(t *testing.T, s stream.Stream) {
		for i, got := range mapped(t, s, launchAskAll, in) {
			require.Equal(t, ask(&in[i]), got, in[i])
		}
	})
}

// byLastDigit is a sort.Interface with a pointer receiver.
type byLastDigit struct{ *list }

func (l *byLastDigit) Len() int           { return l.n }
func (l *byLastDigit) Less(i, j int) bool { return l.items[i]%10 < l.items[j]%10 }
func (l *byLastDigit) Swap(i, j int)      { l.items[i], l.items[j] = l.items[j], l.items[i] }

const changes = 13

// change applies to l the change with the given number.
func change(l *list, which int) {
	switch x := l.items[:l.n]; which {
	case 0:
		slices.Reverse(x)
	case 1:
		l.n = len(slices.Compact(x))
	case 2:
		l.n = len(slices.CompactFunc(x, sameTen))
	case 3:
		l.n = len(slices.Delete(x, l.n/3, l.n/2))
	case 4:
		l.n = len(slices.DeleteFunc(x, odd))
	case 5:
		sort.Ints(x)
	case 6:
		slices.SortFunc(x, func(a, b int) int { return cmp.Or(byTens(b, a), a-b) })
	case 7:
		slices.SortStableFunc(x, byTens)
	case 8:
		sort.Slice(x, func(i, j int) bool { return x[i] > x[j] })
	case 9:
		sort.IntSlice(x).Sort()
	case 10:
		sort.Stable(&byLastDigit{l})
	case 11:
		slices.SortFunc(l.items[:12], byTens) // so few that equal ones keep their order, as in Go
	default:
		iterate(l, x)
	}
}

func iterate(l *list, x []int) {
	note := func(v int) { l.key = l.key*31 + v }
	for i, v := range slices.All(x) {
		note(i ^ v)
	}
	for i, v := range slices.Backward(x) {
		if v == 7 {
			break
		}
		note(i - v)
		x[i/2]++
	}
	for v := range slices.Values(x) {
		if odd(v) {
			continue
		}
		note(v)
	}
	for part := range slices.Chunk(x, 1+l.items[59]) {
		note(len(part) + 100*cap(part) + part[0])
	}
}

//suri:kernel
func changeAll(t *device.Thread, out [][changes]list, in []list) {
	for i, which := range t.Grid2(len(in), changes) {
		out[i][which] = in[i]
		change(&out[i][which], which)
	}
}

func TestChangesLeaveWhatTheyDoInGo(t *testing.T) {
	in := lists()
	everywhere(t, func(t *testing.T, s stream.Stream) {
		for i, all := range mapped(t, s, launchChangeAll, in) {
			for which, got := range all {
				want := in[i]
				if change(&want, which); got != want {
					require.Equal(t, want, got, "change %d of %v", which, in[i])
				}
			}
		}
	})
}

type summary struct {
	sorted      [5]float64
	least, most float64
	place       int
	wasSorted   bool
}

func summarise(window [5]float64) (s summary) {
	s.least, s.most, s.wasSorted = slices.Min(window[:]), slices.Max(window[:]), sort.Float64sAreSorted(window[:])
	slices.Sort(window[:])
	s.sorted, s.place = window, sort.SearchFloat64s(window[:], 1)
	return s
}

//suri:kernel
func summariseAll(t *device.Thread, out []summary, in [][5]float64) {
	for i := range t.Grid(len(in)) {
		out[i] = summarise(in[i])
	}
}

func TestLocalArraysOfFloatsAreOrderedAsInGo(t *testing.T) {
	values := []float64{0, math.Copysign(0, -1), 1, -2.5, 3, math.Inf(1), math.Inf(-1), math.NaN()}
	random, in := rand.New(rand.NewPCG(1, 2)), make([][5]float64, 300)
	for i := range in {
		for k := range in[i] {
			in[i][k] = values[random.IntN(len(values))]
		}
	}
	everywhere(t, func(t *testing.T, s stream.Stream) {
		for i, got := range mapped(t, s, launchSummariseAll, in) {
			require.Equal(t, fmt.Sprint(summarise(in[i])), fmt.Sprint(got), in[i])
		}
	})
}

func misuse(x []int, which int) {
	switch which {
	case 0:
		x[0] = slices.Min(x[:0])
	case 1:
		_ = slices.Delete(x[:2], 1, 3)
	case 2:
		_ = slices.Delete(x, 2, 1)
	case 3:
		for part := range slices.Chunk(x, x[0]) {
			part[0]++
		}
	default:
		slices.SortFunc(x, func(a, b int) int {
			return 1 / a
		})
	}
}

//suri:kernel
func misuseOne(t *device.Thread, x []int, which int) {
	for range t.Grid(1) {
		misuse(x, which)
	}
}

func TestAMisuseFaultsAtTheCallersLine(t *testing.T) {
	file, start := runtime.FuncForPC(reflect.ValueOf(misuse).Pointer()).FileLine(reflect.ValueOf(misuse).Pointer())
	everywhere(t, func(t *testing.T, s stream.Stream) {
		for which, want := range []struct {
			line int
			text string
		}{
			{3, "panic: slices.Min: empty list"},
			{5, "slice bound 3 is out of range: the limit is 2"},
			{7, "slice bound 2 is out of range: the limit is 1"},
			{9, "panic: cannot be less than 1"},
			{14, "integer divide by zero"},
		} {
			s := acctest.Stream(t, acc.Of(s))
			launchMisuseOne(s, acc.Over(1), acctest.Alloc[int](t, acc.Of(s), 4), which)
			require.ErrorContains(t, s.Close(), fmt.Sprintf("%s:%d: %s", filepath.Base(file), start+want.line, want.text))
		}
	})
}
