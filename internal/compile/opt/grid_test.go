package opt_test

import (
	"maps"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyALoneGridOfKnownExtentsIsTiled(t *testing.T) {
	p := pass{"cuda", "tile-grid"}
	tiled := p.changes(t, "stencil")
	assert.Regexp(t, `for col .* to cols by suri_stride0.*\s+for row .* to rows by suri_stride1`, tiled)
	assert.NotContains(t, tiled, " / ")
	p.leavesAlone(t, "copies", "numbered", "loadedExtent", "twoGrids")
}

func TestTilesAreNarrowOnlyIfCellsOfARowLoopApart(t *testing.T) {
	launchers := string(slices.Concat(slices.Collect(maps.Values(compiled(t).Files))...))
	for kernel, cols := range map[string]string{"stencil": "256", "followRow": "64", "followCell": "8"} {
		tile := regexp.MustCompile(`"kernels\.` + kernel + `",.* TileCols: (\d+)`).FindStringSubmatch(launchers)
		require.NotNil(t, tile, kernel)
		assert.Equal(t, cols, tile[1], kernel)
	}
}
