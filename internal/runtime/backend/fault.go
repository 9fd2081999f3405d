package backend

import (
	"errors"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/internal/runtime/kernel"
)

// Fault returns the result of a launch as a driver must report it: an [*acc.Fault] in place of a
// [*kernel.Fault].
func Fault(err error) error {
	f, ok := errors.AsType[*kernel.Fault](err)
	if !ok {
		return err
	}
	return &acc.Fault{
		Kernel: f.Kernel, File: f.File, Line: f.Line, Err: f.Err, Message: f.Error(),
		Index: f.Index, Length: f.Length, Values: f.Values,
	}
}
