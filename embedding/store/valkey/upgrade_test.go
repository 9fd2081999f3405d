package valkey_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	client "github.com/valkey-io/valkey-go"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/valkey"
)

// writeFormat1 makes a store of one partition as the first release did, with step 1
// as commit 1. With a step of 2, its writer has died half-way through moving the
// rows of that commit into place.
func writeFormat1(t *testing.T, url, name string, step int) {
	c, err := client.NewClient(client.ClientOption{InitAddress: []string{strings.TrimPrefix(url, "valkey://")}, DisableCache: true})
	require.NoError(t, err)
	defer c.Close()
	hset := func(hash string, entries ...string) {
		require.NoError(t, c.Do(t.Context(), c.B().Arbitrary("HSET").Keys(hash).Args(entries...).Build()).Error())
	}
	entries := func(step, first, end int) (entries []string) {
		keys, rows := rowsAt(step)
		for i := first; i < end; i++ {
			field, value := valkey.Format1Entry(keys[i], rows[i*width:][:width])
			entries = append(entries, field, value)
		}
		return entries
	}
	partition := "suri:" + strings.TrimPrefix(name, "?name=") + ":{0}:"
	hset(partition+"rows", append(entries(1, 0, rowCount), "commit", "1")...)
	if step == 2 {
		hset(partition+"rows", entries(2, 0, rowCount/2)...)
		hset(partition+"pending:W:2", append(entries(2, rowCount/2, rowCount), "writes", "3")...)
	}
	metadata := map[int]string{1: "MQ==", 2: "Mg=="}[step]
	_, record := valkey.Format1Entry(0, fmt.Appendf(nil, `{"commit":%d,"metadata":%q,"tags":["0"],"writer":"W","writes":{"0":3}}`, step, metadata))
	hset(rootOf(name), "format", "1", "record", record, "writer", "W")
}

func TestFormat1IsReadUnchanged(t *testing.T) {
	t.Parallel()
	server := startServer(t, "--enable-debug-command", "local")
	digest := func() string {
		reply := command(t, server, "DEBUG", "DIGEST")
		return reply.String()
	}
	for step := 1; step <= 2; step++ {
		name := newName()
		writeFormat1(t, server.URL(), name, step)
		before := digest()
		reader := mustOpen(t, server.URL()+name, valkey.ReadOnly())
		require.Equal(t, strconv.Itoa(step), string(reader.Metadata()))
		require.NoError(t, readStep(t, reader, step))
		scansStep(t, reader, step)
		require.Equal(t, before, digest())

		// A writer of that format would leave no other sign of a commit under way.
		writeFormat1(t, server.URL(), name, 3-step)
		require.ErrorIs(t, reader.Get(t.Context(), []int64{1}, make([]byte, width), []bool{false}), store.ErrExpired)
	}
}

func TestWriterOfFormat1KeepsItsStore(t *testing.T) {
	t.Parallel()
	server, name := startServer(t), newName()
	writeFormat1(t, server.URL(), name, 1)
	old, err := client.NewClient(client.ClientOption{InitAddress: []string{server.Address}, DisableCache: true})
	require.NoError(t, err)
	defer old.Close()
	channel := strings.TrimSuffix(rootOf(name), "root") + "alive:W"
	require.NoError(t, old.Do(t.Context(), old.B().Ssubscribe().Channel(channel).Build()).Error())
	_, err = valkey.Open(t.Context(), server.URL()+name)
	require.ErrorIs(t, err, store.ErrLocked)
}

// TestUpgradeCutAtEveryStage loses the network at each stage of an upgrade.
func TestUpgradeCutAtEveryStage(t *testing.T) {
	t.Parallel()
	const segment = 48 << 10 // so that the upgrade commits on its way
	server, small := startServer(t), valkey.WithSegmentBytes(segment)
	resumed := 0
	for scripts, done := 0, false; !done; scripts += 1 + scripts/3 {
		name := newName()
		writeFormat1(t, server.URL(), name, 2)
		p := startProxy(t, server.Address, scripts)
		s, err := valkey.Open(t.Context(), "valkey://"+p.Addr().String()+name+"&retries=0", small)
		if err == nil {
			err = s.Commit(t.Context(), []byte("2"))
			require.NoError(t, s.Close())
		}
		p.stop()
		if done = err == nil; !done {
			require.ErrorIs(t, err, store.ErrUnavailable)
		}

		reader := mustOpen(t, server.URL()+name, valkey.ReadOnly())
		scansStep(t, reader, 2)
		require.NoError(t, reader.Close())
		s = mustOpen(t, server.URL()+name, small)
		if n := len(keysLike(t, server, "*:rows")); n > 1 && n < 12 {
			resumed++
		}
		require.NoError(t, s.Commit(t.Context(), s.Metadata()))
		require.Equal(t, "2", string(s.Metadata()))
		scansStep(t, s, 2)
		require.NoError(t, s.Close())
		require.Equal(t, rowCount, requireBounded(t, server, segment/2), "rows on the server")
		require.Empty(t, keysLike(t, server, "*pending*"))
		command(t, server, "FLUSHALL")
	}
	require.Positive(t, resumed)
}
