//go:build race

package device_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/suri/suri/acc/internal/racetest"
)

func TestRaceDetectorFindsEachPlantedBug(t *testing.T) {
	a, programs := openSIMT(t), make(map[string]func())
	for name, bug := range map[string]int{
		"correct": noBug, "block barrier": noBlockBarrier, "barrier between rounds": noBarrierBetweenRounds,
		"warp barrier": noWarpBarrier, "shuffle as barrier": shuffleForBarrier, "atomic in a block": plainAddInBlock,
		"atomic across blocks": plainAddAcrossBlocks, "publish": storeForPublish,
	} {
		programs[name] = func() { runRacy(t, a, bug) }
	}
	for name, reports := range racetest.Reports(t, programs) {
		if name == "correct" {
			assert.Zero(t, reports)
		} else {
			assert.GreaterOrEqual(t, reports, 95, name)
		}
	}
}
