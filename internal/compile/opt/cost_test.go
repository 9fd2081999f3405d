package opt_test

import (
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnItemCostsAsManyRoundsAsItsLoopsHave(t *testing.T) {
	var launchers []byte
	for path, text := range compiledWithout(t, "lanes").Files { // which would divide the cost by its gain
		if filepath.Base(path) == "suri_gen.go" {
			launchers = text
		}
	}
	cost := func(kernel string) int {
		found := regexp.MustCompile(`"kernels\.` + kernel + `", Index: \d+, Cost: (\d+)`).FindSubmatch(launchers)
		require.NotNil(t, found, kernel)
		n, err := strconv.Atoi(string(found[1]))
		require.NoError(t, err)
		return n
	}
	round := (cost("twentyRounds") - cost("tenRounds")) / 10
	assert.Positive(t, round)
	assert.Equal(t, cost("tenRounds")+(128-10)*round, cost("someRounds"), "a loop of unknown length counts as 128 rounds")
	assert.Less(t, cost("copies"), 2*round, "the loop over the launch counts once")
}
