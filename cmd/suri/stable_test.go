package main

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc/cpu"
)

// Scripts rely on the names in this file. They may be added to, but never changed.

func TestFlagsAreStable(t *testing.T) {
	for name, flags := range map[string]string{
		"train":     "batch columns dim epochs json l1-rows l2-rows lr resume seed shards store trace",
		"recommend": "columns json store top user",
		"copy":      "pebble",
		"info":      "json",
	} {
		help := suri(t, "", name, "--help").stdout
		for flag := range strings.FieldsSeq(flags) {
			assert.Contains(t, help, "\n  --"+flag+" ")
		}
	}
}

func TestJSONKeysAreStable(t *testing.T) {
	const platform = "backend device executor processors memory_bytes "
	requireKeys := func(object, keys string) map[string]json.RawMessage {
		var members map[string]json.RawMessage
		require.NoError(t, json.Unmarshal([]byte(object), &members))
		require.Subset(t, slices.Collect(maps.Keys(members)), strings.Fields(keys))
		return members
	}
	requireKeys(suri(t, smallRatings(1), smallRun()...).stdout, platform+
		"rows users items epochs resumed_epoch seconds test_rmse mean_rmse checksum "+
		"l1_lookups l1_hits l1_evictions l2_lookups l2_hits l2_evictions store_reads store_writes")

	for executor, key := range map[string]string{"simt": "executor_reason", "native": "vector_level"} {
		if !slices.Contains(cpu.Executors(), cpu.Executor(executor)) {
			continue
		}
		t.Setenv("SURI_CPU", executor)
		var devices []json.RawMessage
		require.NoError(t, json.Unmarshal(requireKeys(suri(t, "", "info", "--json").stdout, "version go backends devices")["devices"], &devices))
		requireKeys(string(devices[len(devices)-1]), platform+key)
	}
}
