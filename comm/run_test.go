package comm_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/comm"
)

// Package world tests the other ways in which a rank ends, on both transports.

func TestRunRefusesNoRanks(t *testing.T) {
	assert.ErrorIs(t, comm.Run(t.Context(), 0, nil), acc.ErrArgument)
}

func TestRunReturnsTheCauseItself(t *testing.T) {
	err := comm.Run(t.Context(), 3, func(c *comm.Comm) error {
		if c.Rank() == 2 {
			return errPlanted
		}
		return nil
	})
	assert.ErrorIs(t, err, errPlanted)
	assert.NotErrorIs(t, err, comm.ErrPeer)
}

func TestRunNoticesARankThatEndsItsGoroutine(t *testing.T) {
	assert.ErrorContains(t, comm.Run(t.Context(), 2, func(*comm.Comm) error { runtime.Goexit(); return nil }), "Goexit")
}
