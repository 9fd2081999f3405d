package opt

import (
	"strings"

	"github.com/suri/suri/internal/compile/ir"
)

// relaxAwaits lets Await use plain loads in a kernel that publishes nothing for it to acquire.
func relaxAwaits(u *unit) {
	if ir.Has(u.Body, func(e *ir.Effect) bool { return e.Kind == ir.Publish }) {
		return
	}
	for e := range ir.Each[*ir.Effect](u.Body) {
		e.Name = strings.Replace(e.Name, "suri_await_", "suri_await_relaxed_", 1)
	}
}
