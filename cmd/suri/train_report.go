package main

import (
	"fmt"
	"io"
	"math"
	"time"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/cmd/suri/internal/ratings"
	"github.com/suri/suri/cmd/suri/internal/train"
)

func printEpoch(w io.Writer, e train.Epoch, epochs int) {
	test := ""
	if !math.IsNaN(e.TestRMSE) {
		test = fmt.Sprintf("  test RMSE %#.4g", e.TestRMSE)
	}
	fmt.Fprintf(w, "epoch %*d/%d  train RMSE %#.4g%s  %.2fs\n",
		len(fmt.Sprint(epochs)), e.Number, epochs, e.TrainRMSE, test, e.Elapsed.Seconds())
}

// A summary is the outcome of "suri train". Its counters cover this run alone.
type summary struct {
	platform
	Ranks int `json:"ranks,omitzero"` // zero for a process on its own

	Rows  int `json:"rows"`
	Users int `json:"users"`
	Items int `json:"items"`

	Epochs       int      `json:"epochs"`
	ResumedEpoch int      `json:"resumed_epoch"`
	Seconds      float64  `json:"seconds"`
	TestRMSE     *float64 `json:"test_rmse"` // nil if no rating was held out
	MeanRMSE     *float64 `json:"mean_rmse"`
	Checksum     string   `json:"checksum"`

	L1Lookups   int64 `json:"l1_lookups"`
	L1Hits      int64 `json:"l1_hits"`
	L1Evictions int64 `json:"l1_evictions"`
	L2Lookups   int64 `json:"l2_lookups"`
	L2Hits      int64 `json:"l2_hits"`
	L2Evictions int64 `json:"l2_evictions"`
	StoreReads  int64 `json:"store_reads"`
	StoreWrites int64 `json:"store_writes"`
}

func summarize(info acc.Info, set *ratings.Set, cfg train.Config, r train.Result, elapsed time.Duration) summary {
	l1, l2, stored := r.Stats.L1, r.Stats.L2, r.Stats.Store
	s := summary{
		platform: platformOf(info),
		Rows:     len(set.Rows), Users: set.Users, Items: set.Items,
		Epochs: cfg.Epochs, ResumedEpoch: r.ResumedEpoch, Seconds: elapsed.Seconds(), Checksum: r.Checksum,
		L1Lookups: l1.Lookups, L1Hits: l1.Hits, L1Evictions: l1.Evictions,
		L2Lookups: l2.Lookups, L2Hits: l2.Hits, L2Evictions: l2.Evictions,
		StoreReads: stored.Reads, StoreWrites: stored.Writes,
	}
	if cfg.Ranks != nil {
		s.Ranks = cfg.Ranks.Size()
	}
	if !math.IsNaN(r.TestRMSE) {
		s.TestRMSE, s.MeanRMSE = &r.TestRMSE, &r.MeanRMSE
	}
	return s
}

func (s summary) print(w io.Writer) error {
	table := newTable(w)
	fmt.Fprintf(table, "ran on\t%s\n", s.platform)
	if s.Ranks > 0 {
		fmt.Fprintf(table, "ranks\t%d\n", s.Ranks)
	}
	fmt.Fprintf(table, "ratings\t%d, of %d items by %d users\n", s.Rows, s.Items, s.Users)
	fmt.Fprintf(table, "epochs\t%d in %.1fs", s.Epochs-s.ResumedEpoch, s.Seconds)
	if s.ResumedEpoch > 0 {
		fmt.Fprintf(table, ", after %d resumed", s.ResumedEpoch)
	}
	if s.TestRMSE == nil {
		fmt.Fprint(table, "\ntest RMSE\tnot measured: that takes at least 10 ratings\n")
	} else {
		fmt.Fprintf(table, "\ntest RMSE\t%#.4g (the mean alone: %#.4g)\n", *s.TestRMSE, *s.MeanRMSE)
	}
	fmt.Fprintf(table, "L1\t%s\n", describeCache(s.L1Lookups, s.L1Hits, s.L1Evictions))
	fmt.Fprintf(table, "L2\t%s\n", describeCache(s.L2Lookups, s.L2Hits, s.L2Evictions))
	fmt.Fprintf(table, "store\t%d rows read, %d written\n", s.StoreReads, s.StoreWrites)
	fmt.Fprintf(table, "checksum\t%s\n", s.Checksum)
	return table.Flush()
}

func describeCache(lookups, hits, evictions int64) string {
	if lookups == 0 {
		return "not used"
	}
	return fmt.Sprintf("%.1f%% hit rate in %d lookups, %d rows evicted", 100*float64(hits)/float64(lookups), lookups, evictions)
}
