package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/disk"
	"github.com/suri/suri/embedding/store/pebble"
	"github.com/suri/suri/embedding/store/valkey"
)

// A location names a store: a folder, a URL, or empty for a temporary folder.
type location string

func (l *location) Set(text string) error {
	if text == "" {
		return errors.New("want a folder or valkey://HOST:PORT")
	}
	*l = location(text)
	return nil
}

// String names the store without its password, or any option but its name.
func (l location) String() string {
	scheme, rest, isURL := strings.Cut(string(l), "://")
	if !isURL {
		return string(l)
	}
	server, query, _ := strings.Cut(rest[strings.LastIndex(rest, "@")+1:], "?")
	if options, _ := url.ParseQuery(query); options.Has("name") { // valkey.Open reports a bad URL
		server += "?name=" + options.Get("name")
	}
	return scheme + "://" + server
}

var address = regexp.MustCompile(`^(valkeys?|rediss?):|^([^/]*@)?(\[[0-9a-fA-F:]+\]|[\w.-]+):\d+([/?]|$)`)

// check refuses the name of a folder that nobody means, such as localhost:6379.
func (l location) check(given string) error {
	if !isURL(string(l)) && address.MatchString(string(l)) {
		return usageErrorf("%s looks like an address: write valkey://HOST:PORT, or begin a folder's name with ./", given)
	}
	return nil
}

// ofRank returns where a rank keeps its rows: rank 0 here, and any other in a folder within this one,
// or under a longer name on the same servers.
func (l location) ofRank(rank int) location {
	suffix := fmt.Sprint("rank-", rank)
	if rank == 0 || l == "" {
		return l
	} else if !isURL(string(l)) {
		return location(string(l) + string(filepath.Separator) + suffix)
	}
	u, err := url.Parse(string(l))
	if err != nil {
		return l // valkey.Open reports a bad URL
	}
	query := u.Query()
	query.Set("name", cmp.Or(query.Get("name"), "default")+"."+suffix)
	u.RawQuery = query.Encode()
	return location(u.String())
}

// openModel is openForReading for all the rows, however many ranks hold them.
func (l location) openModel(ctx context.Context) (store.Store, error) {
	first, err := l.openForReading(ctx)
	if err != nil || storedRanks(first) == 0 {
		return first, err
	}
	return embedding.JoinStores(ctx, func(ctx context.Context, rank int) (store.Store, error) {
		if rank == 0 {
			return first, nil
		}
		return l.ofRank(rank).openForReading(ctx)
	})
}

// storedRanks returns how many ranks share the rows of a store's commit, or 0 if it has them all.
func storedRanks(st store.Store) int {
	if commit, _ := embedding.ReadCommit(st); commit != nil { // it need not hold tables
		return commit.Ranks
	}
	return 0
}

// holdsData reports whether a store has a commit, beyond the one that readies it for several ranks.
func holdsData(st store.Store) bool {
	commit, err := embedding.ReadCommit(st)
	return commit != nil || err != nil
}

// reopen is open for a store that must exist.
func (l location) reopen(ctx context.Context) (store.Store, error) {
	st, err := l.openForReading(ctx)
	if err == nil {
		err = st.Close()
	}
	if err != nil {
		return nil, err
	}
	return l.open(ctx)
}

// openForReading opens a store that exists, and neither locks nor changes it.
func (l location) openForReading(ctx context.Context) (store.Store, error) {
	if isURL(string(l)) {
		return valkey.Open(ctx, string(l), append(l.credentials(), valkey.ReadOnly())...)
	}
	st, err := disk.Open(string(l), disk.ReadOnly())
	if errors.Is(err, disk.ErrPebble) {
		return pebble.Open(string(l), pebble.ReadOnly())
	}
	return st, err
}

// open opens a store for writing, and creates it if need be. A folder is opened as the kind that it holds.
func (l location) open(ctx context.Context) (store.Store, error) {
	switch {
	case l == "":
		return openTemporaryStore()
	case isURL(string(l)):
		return valkey.Open(ctx, string(l), l.credentials()...)
	}
	st, err := disk.Open(string(l))
	if errors.Is(err, disk.ErrPebble) {
		return pebble.Open(string(l))
	}
	return st, err
}

// credentials takes the password from the environment, where other users cannot
// see it, if the URL has none.
func (l location) credentials() []valkey.Option {
	u, err := url.Parse(string(l))
	password := os.Getenv("VALKEY_PASSWORD")
	if err != nil || password == "" {
		return nil // valkey.Open reports a bad URL
	}
	if _, given := u.User.Password(); given {
		return nil
	}
	return []valkey.Option{valkey.WithCredentials(u.User.Username(), password)}
}

// explainDenial adds the way out to a server's refusal.
func explainDenial(err error) error {
	switch {
	case !errors.Is(err, store.ErrDenied):
		return err
	case strings.Contains(err.Error(), "NOPERM"):
		return fmt.Errorf("%w\nThis user lacks a right that the store needs; name another as valkey://USER@HOST:PORT", err)
	}
	return fmt.Errorf("%w\nGive the password in VALKEY_PASSWORD, and any user as valkey://USER@HOST:PORT", err)
}

// A temporaryStore deletes its folder when it is closed.
type temporaryStore struct {
	store.Database
	dir string
}

func openTemporaryStore() (store.Store, error) {
	dir, err := os.MkdirTemp("", "suri-train-")
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary store (set TMPDIR, or use --store): %w", err)
	}
	st, err := disk.Open(dir)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return temporaryStore{st, dir}, nil
}

func (t temporaryStore) Close() error { return cmp.Or(t.Database.Close(), os.RemoveAll(t.dir)) }
