package valkey_test

import (
	"encoding/binary"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/storetest"
	"github.com/suri/suri/embedding/store/valkey"
)

func conform(t *testing.T, server string) {
	storetest.Run(t, func(t *testing.T) storetest.Opener {
		url := server + newName()
		return func() (store.Store, error) { return valkey.Open(t.Context(), url) }
	})
}

func TestConformanceOnServer(t *testing.T) {
	t.Parallel()
	conform(t, startServer(t).URL())
}

func TestConformanceOnCluster(t *testing.T) {
	t.Parallel()
	conform(t, sharedCluster(t).URL())
}

func TestPartitionsSpreadEvenly(t *testing.T) {
	t.Parallel()
	cluster := sharedCluster(t)
	midStep(t, cluster.URL()+"?name=spread")
	for _, node := range cluster {
		hashes := keysLike(t, node, "suri:spread:*:rows")
		require.InDelta(t, 8, len(hashes), 1)
		for _, hash := range hashes {
			rows, err := command(t, node, "HLEN", hash).AsInt64()
			require.NoError(t, err)
			require.InDelta(t, rowCount/24, rows, 25)
		}
	}
}

func TestStoresShareAServer(t *testing.T) {
	t.Parallel()
	server := startServer(t).URL()
	urls := []string{server, server + "?name=other", server + "/3"}
	for step, url := range urls {
		s := mustOpen(t, url)
		require.Equal(t, url, s.String())
		require.NoError(t, commitStep(t.Context(), s, step))
		require.NoError(t, s.Close())
	}
	for step, url := range urls {
		require.Equal(t, step, stepOf(t, url))
	}
}

func TestFalsePositivesReachCommittedRows(t *testing.T) {
	t.Parallel()
	s := mustOpen(t, startServer(t).URL())
	require.NoError(t, commitStep(t.Context(), s, 1))
	s.SaturateFilter()
	require.NoError(t, readStep(t, s, 1))
}

func TestBatchOfSeveralRounds(t *testing.T) {
	t.Parallel()
	s := mustOpen(t, sharedCluster(t).URL()+newName())
	var keys []int64
	var want []byte
	for key := range int64(20_000) {
		keys, want = append(keys, key), binary.BigEndian.AppendUint32(want, uint32(key))
	}
	require.NoError(t, s.Set(t.Context(), keys, want))
	rows := make([]byte, len(want))
	require.NoError(t, s.Get(t.Context(), keys, rows, make([]bool, len(keys))))
	require.Equal(t, want, rows)
}

func TestScanInSeveralPasses(t *testing.T) {
	t.Parallel()
	s := midStep(t, startServer(t).URL())
	wantKeys, wantRows := rowsAt(2)
	for _, last := range []int64{rowCount - 1, math.MaxInt64} {
		var keys []int64
		var rows []byte
		require.NoError(t, s.ScanInPasses(t.Context(), 0, last, rowCount/4, func(key int64, row []byte) error {
			keys, rows = append(keys, key), append(rows, row...)
			return nil
		}))
		require.Equal(t, wantKeys, keys)
		require.Equal(t, wantRows, rows)
	}
}

func TestCommitAwaitsALazyLog(t *testing.T) {
	t.Parallel()
	cluster := startCluster(t, "--appendonly", "yes", "--appendfsync", "everysec")
	require.NoError(t, commitStep(t.Context(), mustOpen(t, cluster.URL()), 1))
	for _, node := range cluster {
		calls, err := command(t, node, "INFO", "commandstats").ToString()
		require.NoError(t, err)
		require.Contains(t, calls, "cmdstat_waitaof")
	}
}
