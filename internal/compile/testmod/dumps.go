package testmod

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/suri/suri/internal/compile"
)

// A Step is a kernel's IR before and after a pass.
type Step struct{ Kernel, Target, Pass, Before, After string }

// Steps returns those in the compiler's dumps, in the order in which each kernel took them.
func Steps(dumps compile.Files) (steps []Step) {
	before := ""
	for _, path := range slices.Sorted(maps.Keys(dumps)) {
		name := strings.SplitN(strings.TrimSuffix(filepath.Base(path), ".ir"), "-", 3)
		after := string(dumps[path])
		if name[2] != "lower" {
			steps = append(steps, Step{filepath.Base(filepath.Dir(path)), name[0], name[2], before, after})
		}
		before = after
	}
	return steps
}
