package event_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/suri/suri/event"
)

func ExampleNew() {
	gate, open := event.New()
	go open(errors.New("the download failed"))

	<-gate.Done()
	fmt.Println(gate.Err())
	// Output: the download failed
}

func ExampleAny() {
	left, _ := event.New()
	right, arrive := event.New()
	go arrive(nil)

	i, err := event.Any(context.Background(), left, right)
	fmt.Println(i, err)
	// Output: 1 <nil>
}
