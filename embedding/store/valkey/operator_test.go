package valkey_test

import (
	"net"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	client "github.com/valkey-io/valkey-go"

	"github.com/suri/suri/internal/testing/valkeytest"
)

// An operator moves the slots of a cluster, as its administrator would. Hooks call
// it from the store's goroutines, so it marks a test as failed without ending it.
type operator struct {
	t                   *testing.T
	primaries, replicas valkeytest.Cluster
	clients             map[*valkeytest.Server]client.Client
}

func operate(t *testing.T, cluster valkeytest.Cluster) *operator {
	o := &operator{t, append(valkeytest.Cluster{}, cluster[:3]...), append(valkeytest.Cluster{}, cluster[3:]...), map[*valkeytest.Server]client.Client{}}
	for _, node := range cluster {
		c, err := client.NewClient(client.ClientOption{InitAddress: []string{node.Address}, ForceSingleClient: true, DisableCache: true, DisableRetry: true})
		require.NoError(t, err)
		t.Cleanup(c.Close)
		o.clients[node] = c
	}
	for shard := range o.replicas {
		o.awaitReplica(shard)
	}
	return o
}

func startReplicated(t *testing.T, settings ...string) *operator {
	valkeytest.Need(t)
	cluster, err := valkeytest.StartReplicatedCluster(t.TempDir(), settings...)
	require.NoError(t, err)
	t.Cleanup(cluster.Kill)
	return operate(t, cluster)
}

func (o *operator) url() string { return o.primaries.URL() }

func (o *operator) check(err error) {
	o.t.Helper()
	if err != nil {
		o.t.Errorf("operating the cluster: %v", err)
	}
}

func (o *operator) do(node *valkeytest.Server, words ...string) client.ValkeyResult {
	o.t.Helper()
	c := o.clients[node]
	reply := c.Do(o.t.Context(), c.B().Arbitrary(words...).Build())
	o.check(reply.Error())
	return reply
}

func (o *operator) text(node *valkeytest.Server, words ...string) string {
	s, _ := o.do(node, words...).ToString()
	return s
}

func (o *operator) list(node *valkeytest.Server, words ...string) []string {
	s, _ := o.do(node, words...).AsStrSlice()
	return s
}

// awaitReplica waits until a shard's replica has every write so far.
func (o *operator) awaitReplica(shard int) {
	c := o.clients[o.primaries[shard]]
	for _, reply := range c.DoMulti(o.t.Context(), c.B().FunctionFlush().Build(), c.B().Wait().Numreplicas(1).Timeout(0).Build()) {
		o.check(reply.Error())
	}
}

// shardOf returns the shard that has a key.
func (o *operator) shardOf(key string) int {
	for shard, node := range o.primaries {
		if len(o.list(node, "KEYS", key)) > 0 {
			return shard
		}
	}
	o.t.Errorf("no node has %s", key)
	return 0
}

// failOver has a shard's primary and replica change places.
func (o *operator) failOver(shard int) {
	old, promoted := o.primaries[shard], o.replicas[shard]
	synced := old.Expect("Successful partial resynchronization")
	o.do(promoted, "CLUSTER", "FAILOVER")
	o.check(synced())
	o.primaries[shard], o.replicas[shard] = promoted, old
	o.awaitReplica(shard)
}

// kill ends a shard's primary, and promotes its replica without waiting for the
// cluster to notice.
func (o *operator) kill(shard int) {
	o.primaries[shard].Kill()
	o.primaries[shard] = o.replicas[shard]
	o.do(o.primaries[shard], "CLUSTER", "FAILOVER", "TAKEOVER")
}

// moveRootsShard begins to move the slots that share a node with a store's root.
func (o *operator) moveRootsShard(name string) (finish func()) {
	from := o.shardOf(rootOf(name))
	return o.beginMove(name, from, (from+1)%3)
}

// beginMove starts to move the slots of a store from one shard to another, and
// moves the first key of each. It returns a function that moves the rest.
func (o *operator) beginMove(name string, from, to int) (finish func()) {
	source, target := o.primaries[from], o.primaries[to]
	sourceID, targetID := o.text(source, "CLUSTER", "MYID"), o.text(target, "CLUSTER", "MYID")
	host, port, _ := net.SplitHostPort(target.Address)
	migrate := func(slot, count string) {
		if keys := o.list(source, "CLUSTER", "GETKEYSINSLOT", slot, count); len(keys) > 0 {
			o.do(source, append([]string{"MIGRATE", host, port, "", "0", "60000", "KEYS"}, keys...)...)
		}
	}
	slots := map[string]bool{}
	for _, key := range o.list(source, "KEYS", "suri:*"+strings.TrimPrefix(name, "?name=")+"*") {
		slot, _ := o.do(source, "CLUSTER", "KEYSLOT", key).AsInt64()
		slots[strconv.FormatInt(slot, 10)] = true
	}
	if len(slots) == 0 {
		o.t.Errorf("shard %d has nothing to move", from)
	}
	for slot := range slots {
		o.do(target, "CLUSTER", "SETSLOT", slot, "IMPORTING", sourceID)
		o.do(source, "CLUSTER", "SETSLOT", slot, "MIGRATING", targetID)
		migrate(slot, "1")
	}
	return func() {
		for slot := range slots {
			migrate(slot, "10000")
			for _, node := range []*valkeytest.Server{target, source, o.primaries[3-from-to]} {
				o.do(node, "CLUSTER", "SETSLOT", slot, "NODE", targetID)
			}
		}
	}
}
