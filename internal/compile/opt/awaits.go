package opt

import (
	"strings"

	"github.com/suri/suri/internal/compile/ir"
)

// relaxAwaits lets Await use plain loads in a kernel that publishes nothing for it to acquire.
func relaxAwaits(u *unit) {
	var effects []*ir.Effect
	for s := range ir.All(u.Body) {
		if e, ok := s.(*ir.Effect); ok {
			if e.Kind == ir.Publish {
				return
			}
			effects = append(effects, e)
		}
	}
	for _, e := range effects {
		e.Name = strings.Replace(e.Name, "suri_await_", "suri_await_relaxed_", 1)
	}
}
