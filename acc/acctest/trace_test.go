package acctest_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/stream"
)

type traceRecord struct {
	Ph, Name, Cat string
	Tid, ID       int
	Ts, Dur       float64
	Args          struct {
		Name  string
		Bytes int
	}
}

func save(context.Context) error { return nil }

func TestTraceShowsStreamsWorkAndWaits(t *testing.T) {
	conform(t, func(r rig) {
		producer, consumer, x := r.stream(stream.WithName("producer")), r.stream(stream.WithName(`"consumer"`)), r.cells(8)
		var file bytes.Buffer
		stop := acc.Trace(&file, r.acc)
		acc.Upload(producer, x, ramp(8))
		r.mix(producer, x, 1)
		consumer.Wait(producer.Record())
		acc.Download(consumer, ramp(8), x)
		consumer.HostFunc(save)
		require.NoError(r, consumer.Sync(r.ctx))
		require.NoError(r, stop())
		r.mix(producer, x, 1)
		require.NoError(r, producer.Sync(r.ctx))
		require.NoError(r, stop())

		var trace struct{ TraceEvents []traceRecord }
		require.NoError(r, json.Unmarshal(file.Bytes(), &trace))
		tracks, names, ends := map[int]string{}, map[string][]string{}, map[int]float64{}
		var arrow, slices []traceRecord
		for _, e := range trace.TraceEvents {
			switch e.Ph {
			case "M":
				tracks[e.Tid] = e.Args.Name
			case "X":
				require.GreaterOrEqual(r, e.Ts, ends[e.Tid], "slices of a track overlap")
				names[tracks[e.Tid]], ends[e.Tid] = append(names[tracks[e.Tid]], e.Name), e.Ts+e.Dur
				slices = append(slices, e)
				require.Equal(r, map[string]int{"copy": 64}[e.Cat], e.Args.Bytes)
			default:
				arrow = append(arrow, e)
			}
		}
		require.Equal(r, map[string][]string{
			"producer":   {"upload", "probe.Mix", "record"},
			`"consumer"`: {"wait", "download", "acctest_test.save"},
		}, names)

		// A viewer attaches each end of an arrow to the slice around it.
		var attached []string
		for _, end := range arrow {
			for _, e := range slices {
				if e.Tid == end.Tid && e.Ts <= end.Ts && end.Ts <= e.Ts+e.Dur {
					attached = append(attached, end.Ph+" "+e.Name)
				}
			}
		}
		require.Equal(r, []string{"s record", "f wait"}, attached)
		require.Equal(r, arrow[0].ID, arrow[1].ID)
		require.LessOrEqual(r, arrow[0].Ts, arrow[1].Ts)
	})
}

func TestTraceHidesNoError(t *testing.T) {
	conform(t, func(r rig) {
		_, broken := io.Pipe()
		require.NoError(r, broken.Close())
		stop, s := acc.Trace(broken, r.acc), r.stream()
		r.fault(s, 1)
		require.ErrorIs(r, s.Sync(r.ctx), acc.ErrOutOfRange)
		require.ErrorIs(r, stop(), io.ErrClosedPipe)
	})
}
