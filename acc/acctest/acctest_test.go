package acctest_test

import (
	"flag"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/event"
	"github.com/suri/suri/stream"
)

func TestRunNamesEachTargetAndClosesIt(t *testing.T) {
	var visited []acc.Accelerator
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		require.Equal(t, path.Base(t.Name()), a.Info().Executor)
		visited = append(visited, a)

		s, xs := acctest.Stream(t, a), []int{1, 2}
		gate, open := event.New()
		s.Wait(gate)
		x := acctest.Upload(t, s, xs)
		xs[0] = 9
		open(nil)
		require.Equal(t, []int{1, 2}, acctest.Download(t, s, x))
	})
	if filter := flag.Lookup("test.run").Value.String(); !strings.Contains(filter, "/") {
		require.Len(t, visited, len(acctest.Targets()))
	}
	for _, a := range visited {
		_, err := a.NewStream()
		require.ErrorIs(t, err, stream.ErrClosed)
	}
}
