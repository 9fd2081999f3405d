//go:build cgo

package main

// These are the cases that c/train.c cannot bring about. Tests cannot name C's constants.

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/embedding"
)

const statusOK, statusFailed = 0, 5

var small = embedding.Config{Tables: []embedding.Table{{Rows: 4, Width: 2}}}

func TestAPanicBecomesAStatusAndTheTablesStillClose(t *testing.T) {
	se, err := open(onCPU, "", small)
	require.NoError(t, err)
	handle := register(se)
	require.EqualValues(t, statusFailed, with(handle, func(*session) error { panic(acc.ErrArgument) }))
	require.EqualValues(t, statusOK, suri_close(handle))
	require.ErrorContains(t, protect(func() error { panic("a bug") }), "panic: a bug")
}

// internal/cuda/setuptest also runs this with the tag cuda, on drivers that do and do not start.
func TestAMissingGPUIsAnError(t *testing.T) {
	_, err := open(1000, "", small)
	require.Error(t, err)
	t.Log(err)
}
