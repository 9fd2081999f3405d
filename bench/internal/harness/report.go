package harness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"time"
)

// A Result is one workload's line in the report.
type Result struct {
	Name       string             `json:"name"`
	Backend    string             `json:"backend"`
	Device     string             `json:"device"`
	MS         float64            `json:"ms,omitempty"` // zero if the workload itself is missing something
	Baseline   string             `json:"baseline"`
	BaselineMS *float64           `json:"baseline_ms"` // nil if the baseline did not run
	Speedup    *float64           `json:"speedup"`     // our speed over the baseline's
	Missing    string             `json:"missing,omitempty"`
	GBps       float64            `json:"gbps,omitempty"`
	Figures    map[string]float64 `json:"figures,omitempty"`
	Set        string             `json:"set,omitempty"`
}

func (r *Result) fill(c Case, m measurement) {
	r.MS, r.Baseline = milliseconds(m.ours), c.Baseline.Name
	if m.ours > 0 {
		r.GBps = float64(c.Bytes) / float64(m.ours.Nanoseconds())
	}
	if m.baseline > 0 && m.ours > 0 {
		r.BaselineMS = new(milliseconds(m.baseline))
		r.Speedup = new(float64(m.baseline) / float64(m.ours))
	}
	if m.missing != nil {
		r.Missing = m.missing.Error()
	}
	if c.Figures != nil {
		r.Figures = c.Figures()
	}
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// A Reporter is given each result as soon as it is known.
type Reporter func(Result) error

// JSONLines reports one JSON object a line.
func JSONLines(w io.Writer) Reporter {
	encoder := json.NewEncoder(w)
	return func(r Result) error { return encoder.Encode(r) }
}

// Table reports in aligned columns, under a line that names the device.
func Table(w io.Writer) Reporter {
	const row = "%-38s %10s %8s %12s %8s  %s\n"
	started := false
	return func(r Result) error {
		if !started {
			started = true
			fmt.Fprintf(w, "%s: %s\n\n", r.Backend, r.Device)
			fmt.Fprintf(w, row, "workload", "ms", "GB/s", "baseline ms", "speedup", "baseline")
		}
		ms, gbps, baseline, speedup, notes := "", "", "", "", r.Baseline
		if r.MS > 0 {
			ms = fmt.Sprintf("%.4f", r.MS)
		}
		if r.GBps > 0 {
			gbps = fmt.Sprintf("%.1f", r.GBps)
		}
		if r.Speedup != nil {
			baseline, speedup = fmt.Sprintf("%.4f", *r.BaselineMS), fmt.Sprintf("%.2f", *r.Speedup)
		}
		if r.Missing != "" {
			notes += " (" + r.Missing + ")"
		}
		for _, name := range slices.Sorted(maps.Keys(r.Figures)) {
			notes += fmt.Sprintf("  %s=%.4g", name, r.Figures[name])
		}
		_, err := fmt.Fprintf(w, row, r.Name, ms, gbps, baseline, speedup, notes)
		return err
	}
}

// Summary prints the geometric mean and the least of each set's speedups, and
// says how many of its workloads they cover.
func Summary(w io.Writer, workloads []Workload, results []Result) {
	sizes, sets := map[string]int{}, map[string][]Result{}
	for _, workload := range workloads {
		sizes[workload.Set]++
	}
	for _, r := range results {
		if r.Set != "" && r.Speedup != nil {
			sets[r.Set] = append(sets[r.Set], r)
		}
	}
	if len(sets) > 0 {
		fmt.Fprintln(w)
	}
	for _, name := range slices.Sorted(maps.Keys(sets)) {
		set, logs := sets[name], 0.0
		for _, r := range set {
			logs += math.Log(*r.Speedup)
		}
		least := slices.MinFunc(set, func(a, b Result) int { return cmp.Compare(*a.Speedup, *b.Speedup) })
		fmt.Fprintf(w, "%s, %d of %d workloads: geometric mean %.2f, least %.2f (%s)\n",
			name, len(set), sizes[name], math.Exp(logs/float64(len(set))), *least.Speedup, least.Name)
	}
}
