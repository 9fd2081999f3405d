package main

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/stream"
)

// A schedule is how much to train. An ad expires once a whole round has not shown it.
type schedule struct{ rounds, steps, samples int }

// train runs the rounds, and has the reader follow their commits.
func train(ctx context.Context, log io.Writer, s stream.Stream, tables *embedding.Tables, reader *embedding.Reader, plan schedule) error {
	served := make(chan error, 1) // of the round before
	served <- nil
	for range plan.rounds {
		loss, err := round(ctx, s, tables, plan)
		if err = cmp.Or(err, <-served); err != nil {
			return err
		}
		expired, err := tables.Expire(ctx, ads, int64(plan.steps))
		if err != nil {
			return err
		}
		fmt.Fprintf(log, "step %d: loss %.3f, %d ads expired\n", tables.Step(), loss, expired)
		durable := tables.StartCommit(nil)
		go func() {
			err := durable.Wait(ctx)
			if err == nil {
				_, err = reader.Refresh(ctx)
			}
			served <- err
		}()
	}
	return <-served
}

// round takes some steps, each with the next one prefetched, and returns their mean loss.
func round(ctx context.Context, s stream.Stream, tables *embedding.Tables, plan schedule) (float32, error) {
	n, first := plan.samples, tables.Step()
	ids, labels := acc.AllocOn[int64](s, tableCount*n), acc.AllocOn[bool](s, n)
	out, grad, total := acc.AllocOn[float32](s, n*width), acc.AllocOn[float32](s, n*width), acc.AllocOn[float32](s, 1)
	for _, b := range []interface{ Free() }{ids, labels, out, grad, total} {
		defer b.Free()
	}
	prefetch := func(i int) (clicked []bool, err error) {
		if i == plan.steps {
			return nil, nil // rows can expire only with no batch in flight
		}
		shown, clicked := impressions(first+int64(i), n)
		acc.Upload(s, ids, shown)
		return clicked, tables.Prefetch(s, embedding.Batch{IDs: ids})
	}

	acc.Fill(s, total, 0)
	clicked, err := prefetch(0)
	for i := 0; i < plan.steps && err == nil; i++ {
		acc.Upload(s, labels, clicked)
		clicked, err = prefetch(i + 1)
		err = cmp.Or(err, tables.Forward(s, out))
		launchLearn(s, acc.Over(n), grad, total, out, labels)
		err = cmp.Or(err, tables.Backward(s, grad), s.Throttle(ctx))
	}
	sum := make([]float32, 1)
	acc.Download(s, sum, total)
	if err = cmp.Or(err, s.Sync(ctx)); err != nil {
		return 0, err
	}
	return sum[0] / float32(n*plan.steps), nil
}
