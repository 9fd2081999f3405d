package stores

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"

	bare "github.com/valkey-io/valkey-go"

	"github.com/suri/suri/bench/internal/filled"
	"github.com/suri/suri/bench/internal/harness"
	"github.com/suri/suri/embedding/store/valkey"
	"github.com/suri/suri/internal/testing/valkeytest"
)

// A starter starts servers for one client, and returns the address of one.
type starter func(*harness.Env) string

func startServer(env *harness.Env) string {
	server, err := valkeytest.Start(env.TempDir())
	harness.Require(markMissing(err))
	env.Cleanup(server.Kill)
	return server.Address
}

func startCluster(env *harness.Env) string {
	if env.Quick {
		return startServer(env) // a cluster takes seconds to start
	}
	cluster, err := valkeytest.StartCluster(env.TempDir())
	harness.Require(markMissing(err))
	env.Cleanup(cluster.Kill)
	return cluster[0].Address
}

func markMissing(err error) error {
	if errors.Is(err, valkeytest.ErrMissing) {
		return fmt.Errorf("%w: %w", harness.ErrMissing, err)
	}
	return err
}

func openValkey(start starter) opener {
	return func(env *harness.Env) filled.Client {
		return harness.Closing(env, harness.Must(valkey.Open(env.Ctx, "valkey://"+start(env))))
	}
}

// bareValkey keeps a row in a plain key, and pipelines MGET and MSET of up to
// 500 keys. On a cluster, hash tags group the keys to make those commands legal.
type bareValkey struct {
	bare.Client
	tags []string
}

func openBareValkey(start starter) opener {
	return func(env *harness.Env) filled.Client {
		c := harness.Must(bare.NewClient(bare.ClientOption{InitAddress: []string{start(env)}, DisableCache: true}))
		env.Cleanup(c.Close)
		if c.Mode() != bare.ClientModeCluster {
			return bareValkey{c, []string{""}}
		}
		tags := make([]string, 24) // as many as the store has
		for i := range tags {
			tags[i] = "{" + strconv.Itoa(i) + "}"
		}
		return bareValkey{c, tags}
	}
}

// requests returns the name of each key, and the positions for each command.
func (b bareValkey) requests(keys []int64) (names []string, requests [][]int) {
	names = make([]string, len(keys))
	arena, groups := make([]byte, 0, 12*len(keys)), make([][]int, len(b.tags))
	for i, key := range keys {
		group, start := int(key)%len(b.tags), len(arena)
		arena = binary.BigEndian.AppendUint64(append(arena, b.tags[group]...), uint64(key))
		names[i], groups[group] = bare.BinaryString(arena[start:]), append(groups[group], i)
	}
	for _, group := range groups {
		requests = slices.AppendSeq(requests, slices.Chunk(group, 500))
	}
	return names, requests
}

func (b bareValkey) Get(ctx context.Context, keys []int64, rows []byte, found []bool) error {
	names, requests := b.requests(keys)
	commands := make(bare.Commands, len(requests))
	for r, positions := range requests {
		command := b.B().Mget().Key(names[positions[0]])
		for _, i := range positions[1:] {
			command = command.Key(names[i])
		}
		commands[r] = command.Build()
	}
	for r, reply := range b.DoMulti(ctx, commands...) {
		values := harness.Must(reply.ToArray())
		for n, i := range requests[r] {
			row, err := values[n].ToString()
			found[i] = err == nil
			copy(rows[i*width:], row)
		}
	}
	return nil
}

func (b bareValkey) Set(ctx context.Context, keys []int64, rows []byte) error {
	names, requests := b.requests(keys)
	commands := make(bare.Commands, len(requests))
	for r, positions := range requests {
		command := b.B().Mset().KeyValue()
		for _, i := range positions {
			command = command.KeyValue(names[i], bare.BinaryString(rows[i*width:][:width]))
		}
		commands[r] = command.Build()
	}
	for _, reply := range b.DoMulti(ctx, commands...) {
		harness.Require(reply.Error())
	}
	return nil
}

func (bareValkey) Commit(context.Context, []byte) error { return nil }
