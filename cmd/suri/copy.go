package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/pebble"
)

func init() {
	register(&command{
		name:     "copy",
		summary:  "copy a model from one store to another",
		operands: "SRC DST",
		maxArgs:  2,
		stores:   true,
		details: `
Copies the last commit of SRC to DST, which must be new. Each is a folder or
valkey://HOST:PORT. SRC is only read. DST gets all of the commit, or none.`,
		example: `
suri copy model valkey://localhost:6379
suri copy old-model model`,
		define: func(flags *pflag.FlagSet) action {
			asPebble := flags.Bool("pebble", false, "make the folder DST in Pebble's format")
			return func(ctx context.Context, con console, args []string) error {
				if len(args) < 2 || args[0] == "" || args[1] == "" {
					return usageErrorf("name two stores, SRC and DST")
				}
				src, dst := location(args[0]), location(args[1])
				if err := cmp.Or(src.check("SRC"), dst.check("DST")); err != nil {
					return err
				} else if *asPebble && isURL(args[1]) {
					return usageErrorf("--pebble needs DST to be a folder")
				}
				if err := copyStore(ctx, src, dst, *asPebble); err != nil {
					return err
				}
				fmt.Fprintf(con.stderr, "copied %s to %s\n", src, dst)
				return nil
			}
		},
	})
}

func copyStore(ctx context.Context, src, dst location, asPebble bool) (err error) {
	from, err := src.openModel(ctx)
	if err != nil {
		return err
	}
	defer from.Close()
	if !holdsData(from) {
		return fmt.Errorf("%s has no commit to copy", src)
	}
	var to store.Store
	if asPebble {
		to, err = pebble.Open(string(dst))
	} else {
		to, err = dst.open(ctx)
	}
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, to.Close()) }()
	if to.Metadata() != nil {
		return fmt.Errorf("%s already holds data: name a new store", dst)
	}
	return store.Copy(ctx, to, from)
}
