package stdlib

import "cmp"

// SlicesSort is slices.Sort.
func SlicesSort[S ~[]E, E cmp.Ordered](x S) {
	SortSlice(x, func(i, j int) bool { return cmp.Less(x[i], x[j]) })
}

// SlicesSortFunc is slices.SortFunc.
func SlicesSortFunc[S ~[]E, E any](x S, compare func(a, b E) int) {
	SortSlice(x, func(i, j int) bool { return compare(x[i], x[j]) < 0 })
}

// SlicesSortStableFunc is slices.SortStableFunc.
func SlicesSortStableFunc[S ~[]E, E any](x S, compare func(a, b E) int) {
	SortSliceStable(x, func(i, j int) bool { return compare(x[i], x[j]) < 0 })
}

// SlicesDelete is slices.Delete, which in Go calls append.
func SlicesDelete[S ~[]E, E any](x S, i, j int) S {
	n := len(x) - len(x[i:j:len(x)])
	copy(x[i:], x[j:])
	clear(x[n:])
	return x[:n]
}

// ChunkCount returns the number of slices that slices.Chunk yields.
func ChunkCount[E any](x []E, size int) int {
	if size < 1 {
		panic("cannot be less than 1")
	}
	return len(x)/size + min(len(x)%size, 1)
}

// ChunkAt returns one of them.
func ChunkAt[E any](x []E, size, i int) []E {
	rest := x[i*size:]
	n := min(size, len(rest))
	return rest[:n:n]
}
