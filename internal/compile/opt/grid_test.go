package opt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyALoneGridOfKnownExtentsIsTiled(t *testing.T) {
	p := pass{"cuda", "tile-grid"}
	tiled := p.changes(t, "stencil")
	assert.Regexp(t, `for col .* to cols by suri_stride0.*\s+for row .* to rows by suri_stride1`, tiled)
	assert.NotContains(t, tiled, " / ")
	p.leavesAlone(t, "copies", "numbered", "loadedExtent", "twoGrids")
}

func TestTilesAreNarrowOnlyIfCellsOfARowLoopApart(t *testing.T) {
	for kernel, cols := range map[string]int{"stencil": 256, "followRow": 64, "followCell": 8} {
		assert.Equal(t, cols, tuning(t, compiled(t), kernel, "TileCols"), kernel)
	}
}
