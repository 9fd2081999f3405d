//go:build !cuda

package cuda

import (
	"errors"

	"github.com/suri/suri/acc"
)

var errAbsent = errors.New(`this program was built without CUDA; run eval "$(go tool surigen -env)" and build with -tags cuda`)

func open(int) (acc.Accelerator, error) { return nil, errAbsent }

func devices() ([]acc.Info, error) { return nil, errAbsent }
