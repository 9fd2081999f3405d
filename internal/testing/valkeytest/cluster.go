package valkeytest

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
)

const (
	primaries    = 3
	clusterSlots = 16384
)

// Cluster is three primaries that share the slots evenly, in order, and then
// perhaps a replica of each.
type Cluster []*Server

// StartCluster starts a cluster whose nodes keep their files under dir, all with
// the same settings. It takes two seconds, which Valkey waits before serving.
func StartCluster(dir string, settings ...string) (Cluster, error) {
	return startCluster(dir, primaries, settings)
}

// StartReplicatedCluster is [StartCluster] with a replica of each primary.
func StartReplicatedCluster(dir string, settings ...string) (Cluster, error) {
	return startCluster(dir, 2*primaries, append([]string{"--repl-diskless-sync-delay", "0"}, settings...))
}

func startCluster(dir string, nodes int, settings []string) (Cluster, error) {
	ports, err := freePorts(2 * nodes)
	if err != nil {
		return nil, err
	}
	var c Cluster
	var starting errgroup.Group
	for i := range nodes {
		home := filepath.Join(dir, "node"+strconv.Itoa(i))
		node := newServer(home, ports[i], "Cluster state changed: ok", append([]string{
			"--cluster-enabled", "yes", "--cluster-port", strconv.Itoa(ports[nodes+i]),
		}, settings...))
		c = append(c, node)
		starting.Go(func() error {
			if err := os.MkdirAll(home, 0o750); err != nil {
				return err
			}
			if err := os.WriteFile(filepath.Join(home, "nodes.conf"), topology(i, ports), 0o600); err != nil {
				return err
			}
			return node.Restart()
		})
	}
	if err := starting.Wait(); err != nil {
		c.Kill()
		return nil, err
	}
	return c, nil
}

// topology returns the nodes.conf of a node that has already met the others.
func topology(self int, ports []int) []byte {
	var conf []byte
	nodes := len(ports) / 2
	id := func(i int) string { return strings.Repeat(strconv.Itoa(i+1), 40) }
	for i := range nodes {
		shard := i % primaries
		role, slots := "master -", fmt.Sprintf(" %d-%d", shard*clusterSlots/primaries, (shard+1)*clusterSlots/primaries-1)
		if i != shard {
			role, slots = "slave "+id(shard), ""
		}
		if i == self {
			role = "myself," + role
		}
		conf = fmt.Appendf(conf, "%s %s:%d@%d,,shard-id=%s %s 0 0 %d connected%s\n",
			id(i), host, ports[i], ports[nodes+i], id(shard), role, shard+1, slots)
	}
	return fmt.Appendf(conf, "vars currentEpoch %d lastVoteEpoch 0\n", primaries)
}

// URL returns the address of the first node as a URL.
func (c Cluster) URL() string { return c[0].URL() }

// Kill ends every node.
func (c Cluster) Kill() {
	for _, node := range c {
		node.Kill()
	}
}
