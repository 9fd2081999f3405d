package compile

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/suri/suri/internal/compile/diag"
	"github.com/suri/suri/internal/compile/gogen"
	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/compile/opt"
)

// optimise runs the passes on fn, and looks at their work as the options ask.
func (c *compiler) optimise(fn *ir.Func, errs *diag.List) opt.Tuning {
	step := 0
	return opt.Optimise(fn, opt.Options{Errors: errs, Remarks: c.remarks, Disable: c.Disable, Observe: func(pass string, fn *ir.Func) {
		if c.Dump != "" {
			c.dumps[filepath.Join(c.Dump, fileName(fn.Name), fmt.Sprintf("%s-%02d-%s.ir", fn.Target.Name, step, pass))] = []byte(gogen.Header + fn.String())
			step++
		}
		if c.Verify && errs.Len() == 0 {
			if err := ir.Verify(fn); err != nil {
				panic(fmt.Sprintf("after the pass %s: %v\n%v", pass, err, fn))
			}
		}
	}})
}

// fileName makes of a kernel's name one that every file system takes.
func fileName(kernel string) string {
	return strings.Join(strings.FieldsFunc(kernel, func(r rune) bool { return strings.ContainsRune(`[]{}, ;*/"`, r) }), "-")
}
