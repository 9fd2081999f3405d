//go:build !linux

package cma

import "errors"

func read([]byte, int64, uint64) error { return errors.ErrUnsupported }
