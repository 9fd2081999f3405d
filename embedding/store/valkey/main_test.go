package valkey_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	client "github.com/valkey-io/valkey-go"
	"go.uber.org/goleak"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/valkey"
	"github.com/suri/suri/internal/testing/valkeytest"
)

// shared is the cluster of the tests that do it no harm.
var shared struct {
	sync.Once
	dir     string
	cluster valkeytest.Cluster
	err     error
}

func TestMain(m *testing.M) {
	// After an error, the client waits up to a second to look at the cluster
	// again, and Close does not cut that short.
	goleak.VerifyTestMain(suite{m}, goleak.IgnoreAnyFunction("github.com/valkey-io/valkey-go.(*call).DelayDo.func1"))
}

type suite struct{ *testing.M }

func (s suite) Run() int {
	defer func() {
		shared.cluster.Kill()
		_ = os.RemoveAll(shared.dir)
	}()
	return s.M.Run()
}

func sharedCluster(t *testing.T) valkeytest.Cluster {
	t.Helper()
	valkeytest.Need(t)
	shared.Do(func() {
		if shared.dir, shared.err = os.MkdirTemp("", "cluster"); shared.err == nil { //nolint:usetesting // it outlives the test
			shared.cluster, shared.err = valkeytest.StartCluster(shared.dir)
		}
	})
	require.NoError(t, shared.err)
	return shared.cluster
}

// newName returns the parameters of a URL for a store that does not exist yet.
func newName() string { return "?name=" + rand.Text() }

// logged are the settings under which a killed server loses nothing.
var logged = []string{"--appendonly", "yes", "--appendfsync", "always"}

func startServer(t *testing.T, settings ...string) *valkeytest.Server {
	t.Helper()
	valkeytest.Need(t)
	server, err := valkeytest.Start(t.TempDir(), settings...)
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	return server
}

func startCluster(t *testing.T, settings ...string) valkeytest.Cluster {
	t.Helper()
	valkeytest.Need(t)
	cluster, err := valkeytest.StartCluster(t.TempDir(), settings...)
	require.NoError(t, err)
	t.Cleanup(cluster.Kill)
	return cluster
}

// command runs one command on a server, as its operator would.
func command(t *testing.T, server *valkeytest.Server, words ...string) client.ValkeyResult {
	t.Helper()
	c, err := client.NewClient(client.ClientOption{InitAddress: []string{server.Address}, ForceSingleClient: true, DisableCache: true})
	require.NoError(t, err)
	defer c.Close()
	reply := c.Do(t.Context(), c.B().Arbitrary(words...).Build())
	require.NoError(t, reply.Error())
	return reply
}

func keysLike(t *testing.T, server *valkeytest.Server, pattern string) []string {
	t.Helper()
	keys, err := command(t, server, "KEYS", pattern).AsStrSlice()
	require.NoError(t, err)
	return keys
}

func mustOpen(t *testing.T, url string, opts ...valkey.Option) *valkey.Store {
	t.Helper()
	s, err := valkey.Open(t.Context(), url, opts...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

// The tests share one history: each step rewrites every row and commits its
// number. There are more rows than a commit moves at a time.
const rowCount, width = 1200, 100

func rowsAt(step int) (keys []int64, rows []byte) {
	for key := range int64(rowCount) {
		keys, rows = append(keys, key), fmt.Appendf(rows, "%50d%50d", step, key)
	}
	return keys, rows
}

func setStep(ctx context.Context, s store.Store, step int) error {
	keys, rows := rowsAt(step)
	return s.Set(ctx, keys, rows)
}

func commitStep(ctx context.Context, s store.Store, step int) error {
	if err := setStep(ctx, s, step); err != nil {
		return err
	}
	return s.Commit(ctx, []byte(strconv.Itoa(step)))
}

// readStep reads every row. The read may fail, but what it returns must be step's.
func readStep(t *testing.T, s store.Store, step int) error {
	t.Helper()
	keys, want := rowsAt(step)
	rows := make([]byte, len(want))
	err := s.Get(t.Context(), keys, rows, make([]bool, len(keys)))
	require.True(t, err != nil || bytes.Equal(want, rows), "rows at step %d", step)
	return err
}

// stepOf opens a store, checks all its rows, and returns its step.
func stepOf(t *testing.T, url string, opts ...valkey.Option) int {
	t.Helper()
	s := mustOpen(t, url, opts...)
	step, err := strconv.Atoi(string(s.Metadata()))
	require.NoError(t, err)
	require.NoError(t, readStep(t, s, step))
	require.NoError(t, s.Close())
	return step
}

// midStep returns an open store that has committed step 1 and set step 2.
func midStep(t *testing.T, url string, opts ...valkey.Option) *valkey.Store {
	t.Helper()
	s := mustOpen(t, url, opts...)
	require.NoError(t, commitStep(t.Context(), s, 1))
	require.NoError(t, setStep(t.Context(), s, 2))
	return s
}
