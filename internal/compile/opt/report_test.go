package opt_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRemarksSayWhatBecameOfEachCheckOnAGPU(t *testing.T) {
	var all strings.Builder
	for _, m := range compiled(t).Remarks {
		all.WriteString(m.Format(filepath.Base) + "\n")
	}
	for _, want := range []string{
		`indices.go:\d+:2: on a GPU: checks: \d proved\n`,
		`indices.go:\d+:2: on a GPU: checks: 3 decided at launch; loads for 4 rounds at once\n`,
		`memory.go:\d+:3: on a GPU: checks: 1 decided at launch, 1 made for a batch of rounds; loads for \d+ rounds at once\n`,
		`memory.go:\d+:2: on a GPU: checks: .*1 made in each round; line \d+: it depends on what is loaded; min and max would bound it`,
		`loops.go:\d+:2: on a GPU: checks: .*it may never end after another thread's fault`,
	} {
		assert.Regexp(t, want, all.String())
	}
}
