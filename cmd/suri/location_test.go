package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// Stores that exist are found by these names, so they must never change.
func TestValkeyNameOfARanksStore(t *testing.T) {
	assert.EqualValues(t, "valkey://db:6379?name=films.rank-2", location("valkey://db:6379?name=films").ofRank(2))
	assert.EqualValues(t, "valkey://db:6379?name=default.rank-1", location("valkey://db:6379").ofRank(1))
	assert.EqualValues(t, "valkey://db:6379?name=films", location("valkey://db:6379?name=films").ofRank(0))
}
