package stdlib

// Go's sorts recurse. These do not, and need no memory beyond a few integers.

// short is the length up to which Go too sorts by insertion, so that equal elements end up as they do there.
const short = 12

// A sortable is a sort.Interface.
type sortable interface {
	Len() int
	Less(i, j int) bool
	Swap(i, j int)
}

type (
	lessFunc = func(i, j int) bool
	swapFunc = func(i, j int)
)

// SortSort is sort.Sort.
func SortSort[T sortable](data T) { unstableSort(data.Len(), data.Less, data.Swap) }

// SortStable is sort.Stable.
func SortStable[T sortable](data T) { stableSort(data.Len(), data.Less, data.Swap) }

// SortIsSorted is sort.IsSorted.
func SortIsSorted[T sortable](data T) bool { return descent(0, data.Len(), data.Less) == data.Len() }

// SortSlice is sort.Slice.
func SortSlice[E any](x []E, less lessFunc) {
	unstableSort(len(x), less, func(i, j int) { x[i], x[j] = x[j], x[i] })
}

// SortSliceStable is sort.SliceStable.
func SortSliceStable[E any](x []E, less lessFunc) {
	stableSort(len(x), less, func(i, j int) { x[i], x[j] = x[j], x[i] })
}

// SortSliceIsSorted is sort.SliceIsSorted.
func SortSliceIsSorted[E any](x []E, less lessFunc) bool { return descent(0, len(x), less) == len(x) }

func unstableSort(n int, less lessFunc, swap swapFunc) {
	if n <= short {
		insertionSort(0, n, less, swap)
	} else {
		heapSort(n, less, swap)
	}
}

func insertionSort(lo, hi int, less lessFunc, swap swapFunc) {
	for next := lo + 1; next < hi; next++ {
		for i := next; i > lo; i-- {
			if !less(i, i-1) {
				break
			}
			swap(i, i-1)
		}
	}
}

// heapSort builds a heap and takes it apart in one loop, so that less is inlined only twice.
func heapSort(n int, less lessFunc, swap swapFunc) {
	for top, end := n/2, n; end > 1; {
		if top > 0 {
			top--
		} else {
			end--
			swap(0, end)
		}
		for parent, child := top, 2*top+1; child < end; parent, child = child, 2*child+1 {
			if child+1 < end && less(child, child+1) {
				child++
			}
			if !less(parent, child) {
				break
			}
			swap(parent, child)
		}
	}
}

// stableSort is a merge sort from the bottom up, in place, which takes O(n log² n) steps.
//
// To merge two runs is to halve them, and then to merge each half. A half is again two runs, whose
// boundary shows as a descent. So all parts of one width can be halved in turn, with no stack.
func stableSort(n int, less lessFunc, swap swapFunc) {
	for merged := short; ; merged *= 2 {
		for width := merged; width > short; width /= 2 {
			for lo := 0; lo+width/2 < n; lo += width {
				halve(lo, lo+width/2, min(lo+width, n), less, swap)
			}
		}
		for lo := 0; lo < n; lo += short {
			insertionSort(lo, min(lo+short, n), less, swap)
		}
		if merged >= n {
			return
		}
	}
}

// halve takes lo to hi, which is at most two sorted runs, and moves before mid the elements that belong there.
func halve(lo, mid, hi int, less lessFunc, swap swapFunc) {
	second := descent(lo, hi, less)

	// The first run stays up to cut, and the second gives its first mid-cut elements.
	cut, limit := max(lo, mid-(hi-second)), min(second, mid)
	for cut < limit {
		if i := cut + (limit-cut)/2; less(second+mid-i-1, i) {
			limit = i
		} else {
			cut = i + 1
		}
	}
	if end := second + mid - cut; cut < second && second < end {
		reverse(cut, second, swap)
		reverse(second, end, swap)
		reverse(cut, end, swap)
	}
}

// descent returns the first place from lo on whose element is less than the one before, or else hi.
func descent(lo, hi int, less lessFunc) int {
	for i := lo + 1; i < hi; i++ {
		if less(i, i-1) {
			return i
		}
	}
	return hi
}

func reverse(lo, hi int, swap swapFunc) {
	for i := range (hi - lo) / 2 {
		swap(lo+i, hi-1-i)
	}
}
