package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"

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

// String names the store without its password or options.
func (l location) String() string {
	scheme, rest, isURL := strings.Cut(string(l), "://")
	if !isURL {
		return string(l)
	}
	server, _, _ := strings.Cut(rest[strings.LastIndex(rest, "@")+1:], "?")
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
	if errors.Is(err, store.ErrDenied) {
		return fmt.Errorf("%w\nGive the password in VALKEY_PASSWORD, and any user as valkey://USER@HOST:PORT", err)
	}
	return err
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
