//go:build !linux

package ssd

import (
	"fmt"
	"time"

	"github.com/suri/suri/bench/internal/harness"
)

var errNeedsLinux = fmt.Errorf("%w: Linux, to empty the page cache", harness.ErrMissing)

func evict(string) error { return errNeedsLinux }

func readDirectly(string, int) (time.Duration, error) { return 0, errNeedsLinux }
