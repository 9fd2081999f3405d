package valkey

import (
	"cmp"
	"context"

	"github.com/valkey-io/valkey-go"

	"github.com/suri/suri/embedding/store"
)

// ScanInPasses is Scan with a chosen number of keys to a pass.
func (s *Store) ScanInPasses(ctx context.Context, first, last int64, pass int, visit func(int64, []byte) error) error {
	return s.scan(ctx, store.Key{ID: first}, store.Key{ID: last}, pass, func(key store.Key, row []byte) error { return visit(key.ID, row) })
}

// SaturateFilter makes every key a false positive, as a very large step would.
func (s *Store) SaturateFilter() {
	for i := range s.writer.dirty {
		s.writer.dirty[i].Store(^uint64(0))
	}
}

// WithSegmentBytes makes segments small, so that a few rows fill several.
func WithSegmentBytes(n int64) Option {
	return func(o *options) { o.segmentBytes = n }
}

// AfterEachRequest calls hook, perhaps concurrently, between the answer to a request
// and the store's seeing it. It names the request by its first command or script.
func (s *Store) AfterEachRequest(hook func(request string)) {
	s.client.Client = hookedClient{s.client.Client, hook}
}

func nameOf(command valkey.Completed) string {
	words := command.Commands()
	scripts := map[string]string{rootScript: "root", settleScript: "settle", locateScript: "locate", readScript: "read"}
	return cmp.Or(scripts[words[1]], words[0])
}

type hookedClient struct {
	valkey.Client
	hook func(string)
}

func (c hookedClient) DoMulti(ctx context.Context, commands ...valkey.Completed) []valkey.ValkeyResult {
	defer c.hook(nameOf(commands[0]))
	return c.Client.DoMulti(ctx, commands...)
}

func (c hookedClient) Dedicate() (valkey.DedicatedClient, func()) {
	connection, release := c.Client.Dedicate()
	return hookedConnection{connection, c.hook}, release
}

type hookedConnection struct {
	valkey.DedicatedClient
	hook func(string)
}

func (c hookedConnection) Do(ctx context.Context, command valkey.Completed) valkey.ValkeyResult {
	defer c.hook(nameOf(command))
	return c.DedicatedClient.Do(ctx, command)
}

// Format1Entry returns a row's field and value in format 1.
func Format1Entry(id int64, row []byte) (field, value string) {
	sealed := string(appendSealed(nil, store.Key{ID: id}, row))
	return sealed[tableSize:keySize], sealed[keySize:]
}
