package opt

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPassesRunAfterThoseTheyBuildOn(t *testing.T) {
	for i, p := range passes {
		for _, name := range p.after {
			assert.True(t, slices.ContainsFunc(passes[:i], func(q pass) bool { return q.name == name }), "%s must follow %s", p.name, name)
		}
	}
}
