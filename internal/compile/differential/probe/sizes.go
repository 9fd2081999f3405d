package probe

// Sizes are the arguments from which a nest of loops takes its extents, bounds and offsets.
type Sizes struct {
	Planes, Rows, Cols int // of the grid, which has an item for each cell
	Pitch              int // the elements that an item may write

	N     int   // up to 70
	M     int32 // up to 9
	Step  int   // most often small and positive
	Shift int8  // most often 0
	Far   int   // anything, and often near the end of a type
	Flag  bool
}
