package opt_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyAnArrayOfVectorsIsCopiedRowByRow(t *testing.T) {
	p := pass{"cpu", "split-copies"}
	after := p.changes(t, "updatesTile")
	for row := range 2 {
		const eachColumn = `0 to 16 by 1 as vectors {\s+`
		cell := fmt.Sprintf(`\[%d\]\[col\S*\]`, row)
		assert.Regexp(t, eachColumn+`own`+cell+` = \*args.tiles.data`+cell, after)
		assert.Regexp(t, eachColumn+`\*\(args.tiles.data \+ 1\)`+cell+` = own`+cell, after)
	}
	assert.NotContains(t, after, "= own\n")
	p.leavesAlone(t, "updatesOneCell", "pointsIntoTile")
}
