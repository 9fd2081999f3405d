//go:build !mpi

package world_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/suri/suri/comm/world"
)

func TestAdoptNamesTheTag(t *testing.T) {
	_, err := world.Adopt(0)
	assert.ErrorContains(t, err, "-tags mpi")
}
