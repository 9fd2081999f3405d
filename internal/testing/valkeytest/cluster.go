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
	clusterNodes = 3
	clusterSlots = 16384
)

// Cluster is three primaries that share the slots evenly, in order.
type Cluster []*Server

// StartCluster starts a cluster whose nodes keep their files under dir, all with
// the same settings. It takes two seconds, which Valkey waits before serving.
func StartCluster(dir string, settings ...string) (Cluster, error) {
	ports, err := freePorts(2 * clusterNodes)
	if err != nil {
		return nil, err
	}
	var c Cluster
	var starting errgroup.Group
	for i := range clusterNodes {
		home := filepath.Join(dir, "node"+strconv.Itoa(i))
		node := newServer(home, ports[i], "Cluster state changed: ok", append([]string{
			"--cluster-enabled", "yes", "--cluster-port", strconv.Itoa(ports[clusterNodes+i]),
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
	for i := range clusterNodes {
		flags := "master"
		if i == self {
			flags = "myself,master"
		}
		id := strings.Repeat(strconv.Itoa(i+1), 40)
		conf = fmt.Appendf(conf, "%s %s:%d@%d,,shard-id=%s %s - 0 0 %d connected %d-%d\n",
			id, host, ports[i], ports[clusterNodes+i], id, flags, i+1,
			i*clusterSlots/clusterNodes, (i+1)*clusterSlots/clusterNodes-1)
	}
	return fmt.Appendf(conf, "vars currentEpoch %d lastVoteEpoch 0\n", clusterNodes)
}

// URL returns the address of the first node as a URL.
func (c Cluster) URL() string { return c[0].URL() }

// Kill ends every node.
func (c Cluster) Kill() {
	for _, node := range c {
		node.Kill()
	}
}
