package device_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/stream"
)

// A visit records how often a loop gave out an index, and to whom.
type visit struct{ Count, Block, Thread int32 }

func (v *visit) note(t *device.Thread) {
	device.AtomicAdd(&v.Count, 1)
	v.Block, v.Thread = int32(t.Block()), int32(t.Index())
}

const nestings = 14

// cover visits each cell of a box once, with the chosen nesting of loops.
//
//suri:kernel
func cover(t *device.Thread, nesting int, cells []visit, planes, rows, cols int) {
	lines := planes * rows
	for line := range t.BlocksInOrder(lines) {
		if nesting == 0 {
			for col := range t.Threads(cols) {
				cells[line*cols+col].note(t)
			}
		}
	}
	switch nesting {
	case 0:
	case 1:
		for i := range t.Grid(lines * cols) {
			cells[i].note(t)
		}
	case 2:
		for line, col := range t.Grid2(lines, cols) {
			cells[line*cols : (line+1)*cols][col].note(t)
		}
	case 3:
		for c := range t.Grid3(planes, rows, cols) {
			cells[(c.Plane*rows+c.Row)*cols+c.Col].note(t)
		}
	case 4, 5:
		for line := range t.Warps(lines) {
			coverLine(t, nesting == 5, cells[line*cols:][:cols])
		}
	case 6, 7:
		for plane := range t.Blocks(planes) {
			for row := range t.BlockWarps(rows) {
				coverLine(t, nesting == 7, cells[(plane*rows+row)*cols:][:cols])
			}
		}
	default:
		for line := range t.Blocks(lines) {
			coverByBlock(t, nesting-8, cells[line*cols:][:cols])
		}
	}
}

func coverLine(t *device.Thread, padded bool, line []visit) {
	if padded {
		for col, ok := range t.LanesAll(len(line)) {
			if t.SyncWarp(); ok {
				line[col].note(t)
			}
		}
		return
	}
	for col := range t.Lanes(len(line)) {
		line[col].note(t)
	}
}

func coverByBlock(t *device.Thread, way int, line []visit) {
	switch way {
	case 0:
		for col, ok := range t.ThreadsAll(len(line)) {
			if t.Sync(); ok {
				line[col].note(t)
			}
		}
	case 1:
		for slot, col := range t.Slots(len(line)) {
			line[slot*t.BlockSize()+col%t.BlockSize()].note(t)
		}
	case 2:
		for _, col := range t.SlotGroups(min(len(line), 300)) {
			line[col/32*32+col%32].note(t)
		}
	case 3:
		for _, col := range t.Strips(100, len(line)) {
			line[col].note(t)
		}
	case 4:
		for _, col := range t.StripsAll(100, len(line)) {
			if t.Sync(); col < len(line) {
				line[col].note(t)
			}
		}
	default:
		for col := range t.Threads(300) {
			if col >= len(line) {
				break
			}
			line[col].note(t)
		}
	}
}

func TestLoopsGiveOutEachIndexOnce(t *testing.T) {
	boxes := [][3]int{{0, 3, 3}, {2, 3, 0}, {1, 1, 1}, {3, 2, 33}, {2, 5, 97}}
	grids := []acc.Grid{acc.Blocks(1).Threads(1), acc.Blocks(3).Threads(48), acc.Over3(16, 256, 256).Threads(32).MaxBlocks(7)}
	owners := make(map[int][][]visit) // by warp size
	everywhere(t, func(t *testing.T, a acc.Accelerator, s stream.Stream) {
		var all [][]visit
		for nesting := range nestings {
			for _, box := range boxes {
				for _, grid := range grids {
					cells := acctest.Alloc[visit](t, a, box[0]*box[1]*box[2])
					launchCover(s, grid, nesting, cells, box[0], box[1], box[2])
					visits := acctest.Download(t, s, cells)
					wrong := slices.IndexFunc(visits, func(v visit) bool { return v.Count != 1 })
					require.Equal(t, -1, wrong, "nesting %d, box %v", nesting, box)
					if nesting != 0 { // tickets go by timing
						all = append(all, visits)
					}
				}
			}
		}
		if before, ok := owners[a.Info().WarpSize]; ok {
			require.Equal(t, before, all, "compiled code and the Go function give the indices to different threads")
		}
		owners[a.Info().WarpSize] = all
	})
}

//suri:kernel
func countRounds(t *device.Thread, rounds []int64, rows, cols int) {
	for range t.Grid2(rows, cols) {
		device.AtomicAdd(&rounds[0], 1)
	}
	for range t.Grid(rows) {
		device.AtomicAdd(&rounds[0], 1)
	}
	if t.FirstInGrid() {
		rounds[1]++
	}
	if t.FirstInBlock() {
		device.AtomicAdd(&rounds[2], 1)
	}
	if t.FirstInWarp() {
		device.AtomicAdd(&rounds[3], 1)
	}
}

func TestNegativeCountsAreEmptyAndEachGroupHasOneFirst(t *testing.T) {
	everywhere(t, func(t *testing.T, a acc.Accelerator, s stream.Stream) {
		rounds := acctest.Alloc[int64](t, a, 4)
		launchCountRounds(s, acc.Blocks(3).Threads(64), rounds, -4, -5)
		require.Equal(t, []int64{0, 1, 3, int64(3 * acc.Tune(a, 1, 2))}, acctest.Download(t, s, rounds))
	})
}
