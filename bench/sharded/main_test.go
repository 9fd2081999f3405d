package main

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/comm"
)

func TestEveryWorkloadAgreesWithOneProcess(t *testing.T) {
	*rows, *ids, *turns = 200, 4*bagLength, 1
	require.NoError(t, comm.Run(t.Context(), 2, func(c *comm.Comm) error { return run(t.Context(), c, regexp.MustCompile("")) }))
}
