package valkey_test

import (
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/valkey"
	"github.com/suri/suri/internal/testing/valkeytest"
)

// patient lets a client that has lost a node find its successor on a busy machine.
const patient = "&retries=20"

// faultAfter makes a fault happen after the next requests with these names, in
// this order, and fails the test unless it does. The fault may return a function
// that ends it, which is called after one more request, or else by end.
func faultAfter(t *testing.T, s *valkey.Store, fault func() func(), requests ...string) (end func()) {
	var mu sync.Mutex
	var ending func()
	hook := func(request string) {
		mu.Lock()
		defer mu.Unlock()
		if ending != nil {
			ending()
			ending = nil
		}
		if len(requests) > 0 && request == requests[0] {
			if requests = requests[1:]; len(requests) == 0 {
				ending = fault()
			}
		}
	}
	s.AfterEachRequest(hook)
	t.Cleanup(func() { require.Empty(t, requests, "requests that never came") })
	return func() { hook("") }
}

// instant is a fault that needs no ending.
func instant(fault func()) func() func() {
	return func() func() { fault(); return nil }
}

// scansStep checks that a scan gives every row of a step, and no other.
func scansStep(t *testing.T, s store.Store, step int) {
	t.Helper()
	wantKeys, wantRows := rowsAt(step)
	var keys []int64
	var rows []byte
	require.NoError(t, s.Scan(t.Context(), 0, math.MaxInt64, func(key int64, row []byte) error {
		keys, rows = append(keys, key), append(rows, row...)
		return nil
	}))
	require.Equal(t, wantKeys, keys)
	require.True(t, slices.Equal(wantRows, rows), "rows at step %d", step)
}

// A handover is a point in a call at which slots change hands.
type handover struct {
	call  string
	after []string
}

var handovers = []handover{
	{"Get", []string{"HMGET"}},
	{"Set", []string{"HSET"}},
	{"Scan", []string{"HKEYS"}},
	{"Copy", []string{"HKEYS"}},
	{"Commit", []string{"locate"}},
	{"Commit", []string{"root"}},
	{"Commit", []string{"settle"}},
}

// survive has a fault happen in the middle of a call. The call must succeed, the
// writer keep the store, and a reader its commit.
func (h handover) survive(t *testing.T, url string, fault func() func()) {
	ctx := t.Context()
	s := midStep(t, url)
	reader := mustOpen(t, url, valkey.ReadOnly())
	caller := s
	if h.call == "Copy" {
		caller = reader
	}
	end := faultAfter(t, caller, fault, h.after...)
	switch h.call {
	case "Get":
		require.NoError(t, readStep(t, s, 2))
	case "Set":
		require.NoError(t, setStep(ctx, s, 2))
	case "Scan":
		scansStep(t, s, 2)
	case "Copy":
		copied := store.NewMemory()
		require.NoError(t, store.Copy(ctx, copied, reader))
		scansStep(t, copied, 1)
	case "Commit":
		require.NoError(t, s.Commit(ctx, []byte("2")))
	}
	end()

	_, err := valkey.Open(ctx, url)
	require.ErrorIs(t, err, store.ErrLocked)
	require.NoError(t, s.Commit(ctx, []byte("2")))
	require.NoError(t, readStep(t, reader, 1))
	require.NoError(t, s.Close())
	require.Equal(t, 2, stepOf(t, url))
}

func (h handover) String() string { return h.call + " after " + strings.Join(h.after, ",") }

func rootOf(name string) string { return "suri:{" + strings.TrimPrefix(name, "?name=") + "}:root" }

// These mostly wait for their clusters, so they all run at once, however few the cores.
func TestSlotsChangeHands(t *testing.T) {
	t.Parallel()
	var running sync.WaitGroup
	for name, test := range map[string]func(*testing.T){
		"Failover":                       testFailover,
		"Reshard":                        testReshard,
		"KilledPrimary":                  testKilledPrimary,
		"KilledPrimaryLosesPendingRows":  testKilledPrimaryLosesPendingRows,
		"CommitAwaitsTheNewOwnersLog":    testCommitAwaitsTheNewOwnersLog,
		"CommitLeavesAHungReplicaBehind": testCommitLeavesAHungReplicaBehind,
	} {
		running.Go(func() { t.Run(name, test) })
	}
	running.Wait()
}

func testFailover(t *testing.T) {
	o := startReplicated(t)
	for _, h := range handovers {
		t.Run(h.String(), func(t *testing.T) {
			name := newName()
			h.survive(t, o.url()+name+patient, instant(func() { o.failOver(o.shardOf(rootOf(name))) }))
		})
	}

	// Only these are too large to list in one request, and need a cursor.
	t.Run("Scan of format 1", func(t *testing.T) {
		name := newName()
		writeFormat1(t, o.url(), name, 1)
		s := mustOpen(t, o.url()+name+patient, valkey.ReadOnly(), valkey.WithSegmentBytes(16<<10))
		faultAfter(t, s, instant(func() { o.failOver(o.shardOf("suri:" + name[len("?name="):] + ":{0}:rows")) }), "HSCAN", "HSCAN", "HSCAN")
		scansStep(t, s, 1)
	})
}

// The slots are half moved for one request, and then wholly.
func testReshard(t *testing.T) {
	o := operate(t, startCluster(t))
	for _, h := range handovers {
		t.Run(h.String(), func(t *testing.T) {
			name := newName()
			h.survive(t, o.url()+name+patient, func() func() { return o.moveRootsShard(name) })
		})
	}
	t.Run("Get, Set and Scan do not wait for it", func(t *testing.T) { useHalfMovedSlots(t, o) })
}

func useHalfMovedSlots(t *testing.T, o *operator) {
	name := newName()
	s := midStep(t, o.url()+name+"&retries=0")
	finish := o.moveRootsShard(name)
	require.NoError(t, setStep(t.Context(), s, 3))
	require.NoError(t, readStep(t, s, 3))
	scansStep(t, s, 3)
	finish()

	require.NoError(t, s.Commit(t.Context(), []byte("3")))
	require.NoError(t, s.Close())
	require.Equal(t, 3, stepOf(t, o.url()+name))
}

// nameInShard returns a new name whose root is in a shard whose slots have not moved.
func nameInShard(o *operator, shard int) string {
	for {
		name := newName()
		if slot, _ := o.do(o.primaries[shard], "CLUSTER", "KEYSLOT", rootOf(name)).AsInt64(); int(slot) > shard*16384/3 && int(slot) < (shard+1)*16384/3 {
			return name
		}
	}
}

// Each shard loses its primary in turn, with the root of a store on it. A commit
// has waited for the replica at each stage, so the next stage finds all it needs.
func testKilledPrimary(t *testing.T) {
	o := startReplicated(t)
	for shard, h := range []handover{
		{"Commit", []string{"locate", "locate"}},
		{"Commit", []string{"root", "locate", "locate"}},
		{"Copy", []string{"HKEYS"}},
	} {
		t.Run(h.String(), func(t *testing.T) {
			h.survive(t, o.primaries[(shard+1)%3].URL()+nameInShard(o, shard)+patient, instant(func() {
				if h.call != "Commit" {
					o.awaitReplica(shard)
				}
				o.kill(shard)
			}))
		})
	}
}

// A replica that has fallen behind is promoted, so that acknowledged rows are lost.
func testKilledPrimaryLosesPendingRows(t *testing.T) {
	o := startReplicated(t)
	for shard, call := range []string{"Get", "Set", "Commit"} {
		url := o.primaries[(shard+1)%3].URL() + newName() + patient
		s := mustOpen(t, url)
		require.NoError(t, commitStep(t.Context(), s, 1))
		require.NoError(t, setStep(t.Context(), s, 7))
		o.do(o.primaries[shard], "ACL", "SETUSER", "default", "-psync", "-sync")
		o.do(o.primaries[shard], "CLIENT", "KILL", "TYPE", "replica")
		require.NoError(t, setStep(t.Context(), s, 2))
		o.kill(shard)

		err := calls[call](t, s)
		require.ErrorIs(t, err, store.ErrUnavailable, call)
		require.ErrorContains(t, err, "lost writes", call)
		require.NoError(t, s.Close())
		require.Equal(t, 1, stepOf(t, url), call)
	}
}

// Only the node that gets the slots has a lazy log, and it gets them when the
// client has just learnt where they were.
func testCommitAwaitsTheNewOwnersLog(t *testing.T) {
	o := startReplicated(t, "--appendonly", "yes", "--appendfsync", "no")
	for _, c := range []struct {
		owner *valkeytest.Server
		move  func(name string)
	}{
		{o.replicas[0], func(string) { o.failOver(0) }},
		{o.primaries[2], func(name string) { o.beginMove(name, 1, 2)() }},
	} {
		name := nameInShard(o, 1)
		s := midStep(t, o.url()+name+patient)
		o.do(c.owner, "CONFIG", "SET", "appendfsync", "everysec")
		faultAfter(t, s, instant(func() { c.move(name) }), "locate")
		var atCommit string
		faultAfter(t, s, instant(func() { atCommit = o.text(c.owner, "INFO", "commandstats") }), "root")
		require.NoError(t, s.Commit(t.Context(), []byte("2")))
		require.Contains(t, atCommit, "cmdstat_waitaof:")
		require.Contains(t, atCommit, "cmdstat_wait:")
		o.do(c.owner, "CONFIG", "SET", "appendfsync", "no")
	}
}

func testCommitLeavesAHungReplicaBehind(t *testing.T) {
	o := startReplicated(t)
	s := midStep(t, o.url()+nameInShard(o, 1)+"&timeout=4s")
	o.awaitReplica(0)
	o.do(o.replicas[0], "CLIENT", "PAUSE", "600000", "WRITE")
	require.NoError(t, setStep(t.Context(), s, 2))
	require.NoError(t, s.Commit(t.Context(), []byte("2")))
	require.NotEmpty(t, o.list(o.replicas[0], "KEYS", "*pending*"), "the replica has not applied the commit")
}
