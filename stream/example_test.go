package stream_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"testing"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/stream"
)

func TestMain(m *testing.M) { acctest.Main(m) }

// One stream produces and another consumes. The caller blocks only in Sync.
func Example() {
	a, err := auto.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()
	producer, _ := a.NewStream()
	consumer, _ := a.NewStream(stream.WithPriority(stream.High))
	x, _ := acc.Alloc[int32](a, 3)
	result := make([]int32, 3)

	acc.Fill(producer, x, 7)
	consumer.Wait(producer.Record())
	acc.Download(consumer, result, x)
	consumer.HostFunc(func(context.Context) error {
		fmt.Println(result)
		return nil
	})
	fmt.Println(consumer.Sync(context.Background()))
	// Output:
	// [7 7 7]
	// <nil>
}

// The first error sticks to the stream, and later host functions do not run.
func Example_failure() {
	a, err := auto.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()
	s, _ := a.NewStream()

	s.HostFunc(func(context.Context) error { return errors.New("disk full") })
	s.HostFunc(func(context.Context) error {
		fmt.Println("not reached")
		return nil
	})
	fmt.Println(s.Sync(context.Background()))
	// Output: disk full
}
