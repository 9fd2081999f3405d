package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/disk"
)

func main() {
	port := flag.Int("port", 8080, "on loopback; 0 picks a free one")
	dir := flag.String("dir", "", "folder for the model; by default it is kept in memory")
	rounds := flag.Int("rounds", 10, "of 100 steps, each ending in a commit")
	wait := flag.Bool("wait", false, "go on serving after the last round, until interrupted")
	flag.Parse()
	log.SetFlags(0)
	if err := start(*port, *dir, *rounds, *wait); err != nil {
		log.Fatal("clicks: ", err)
	}
}

func start(port int, dir string, rounds int, wait bool) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	a, err := auto.Open()
	if err != nil {
		return err
	}
	defer a.Close()
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return err
	}
	defer listener.Close()
	var st store.Store = store.NewMemory()
	if dir != "" {
		if st, err = disk.Open(dir); err != nil {
			return err
		}
	}
	defer st.Close()
	return run(ctx, os.Stdout, a, st, listener, schedule{rounds: rounds, steps: 100, samples: 1024}, func() {
		if wait {
			<-ctx.Done()
		}
	})
}

// run serves on the listener while it trains, and then until trained returns.
func run(ctx context.Context, out io.Writer, a acc.Accelerator, st store.Store, listener net.Listener, plan schedule, trained func()) error {
	s, err := a.NewStream()
	if err != nil {
		return err
	}
	defer s.Close()
	tables, err := embedding.Open(ctx, a, config(st))
	if err != nil {
		return err
	}
	defer tables.Close()
	if err := tables.Commit(ctx, nil); err != nil { // so that there is something to serve
		return err
	}
	reader, err := embedding.OpenReader(ctx, embedding.ReaderConfig{Store: st, CacheRows: 1 << 14})
	if err != nil {
		return err
	}
	defer reader.Close()

	server, stopped := &http.Server{Handler: handler(reader)}, make(chan error, 1)
	go func() { stopped <- server.Serve(listener) }()
	defer server.Close()
	fmt.Fprintf(out, "training on %s, and serving http://%s/predict\n", a.Info(), listener.Addr())
	if err := train(ctx, out, s, tables, reader, plan); err != nil {
		return err
	}
	trained()
	_ = server.Close() // Serve has the last word
	if err := <-stopped; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
