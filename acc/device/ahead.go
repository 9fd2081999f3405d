package device

// StripsAhead is a loop over [Thread.StripsAll] that stores to places which depend on the data, as a
// histogram or a scatter does. find works out where a slot goes, and visit gets what it found.
//
// On the CPU it finds the places of several slots before it visits any of them, so find must not read
// what the visit of an earlier slot writes. Where a processor may not speculate past stores, as in many
// virtual machines, each load would otherwise wait for the addresses of all the stores before it.
func StripsAhead[T any](t *Thread, tile, n int, find func(slot int) T, visit func(slot, i int, found T)) {
	const batch = 4
	if t.WarpSize() > 1 {
		for slot, i := range t.StripsAll(tile, n) {
			visit(slot, i, find(slot))
		}
		return
	}
	for range t.StripsAll(tile, n) { // faults unless n is from 0 to tile
		break
	}
	for b := range n / batch {
		var found [batch]T
		for j := range batch {
			found[j] = find(batch*b + j)
		}
		for j := range batch {
			visit(batch*b+j, batch*b+j, found[j])
		}
	}
	for i := n &^ (batch - 1); i < n; i++ {
		visit(i, i, find(i))
	}
}
