package valkey_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/valkey"
)

// Any node's address reaches the whole cluster.
func ExampleOpen() {
	ctx := context.Background()
	s, err := valkey.Open(ctx, "valkeys://node1.example:6379?name=ranker&addr=node2.example:6379",
		valkey.WithCredentials("trainer", os.Getenv("VALKEY_PASSWORD")))
	if errors.Is(err, store.ErrLocked) {
		log.Fatal("another job is training this model")
	} else if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v is at %q\n", s, s.Metadata())
	if err := s.Close(); err != nil {
		log.Fatal(err)
	}
}
