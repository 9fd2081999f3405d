package main

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestInfoSaysWhyTheExecutorIsNotNative(t *testing.T) {
	t.Setenv("SURI_CPU", "simt")
	got := suri(t, "", "info")
	require.Equal(t, exitOK, got.status, got.stderr)
	assert.Regexp(t, `executor +simt\n +not native +.*SURI_CPU`, got.stdout)

	var b build
	require.NoError(t, json.Unmarshal([]byte(suri(t, "", "info", "--json").stdout), &b))
	assert.Contains(t, b.Backends, "cpu")
	assert.Equal(t, "simt", b.Devices[len(b.Devices)-1].Executor)
}

func TestAskingForTheVersionGivesInfo(t *testing.T) {
	assert.Regexp(t, `^version +\S+, built with go`, suri(t, "", "--version").stdout)
}

func TestInfoRefusesAnUnknownExecutor(t *testing.T) {
	t.Setenv("SURI_CPU", "turbo")
	got := suri(t, "", "info")
	assert.Equal(t, exitFailure, got.status)
	assert.Regexp(t, `SURI_CPU.*turbo.*native`, got.stderr)
}
