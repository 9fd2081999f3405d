package opt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnItemCostsAsManyRoundsAsItsLoopsHave(t *testing.T) {
	result := compiledWithout(t, "lanes") // which would divide the cost by its gain
	cost := func(kernel string) int { return tuning(t, result, kernel, "Cost") }
	round := (cost("twentyRounds") - cost("tenRounds")) / 10
	assert.Positive(t, round)
	assert.Equal(t, cost("tenRounds")+(128-10)*round, cost("someRounds"), "a loop of unknown length counts as 128 rounds")
	assert.Less(t, cost("copies"), 2*round, "the loop over the launch counts once")
}
