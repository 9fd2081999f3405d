package harness

import (
	"encoding/xml"
	"io"
	"math"
	"os"
	"os/exec"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// scripted returns a contender that logs its runs and claims to take the given seconds in turn.
func scripted(name string, log *strings.Builder, seconds ...int) Contender {
	runs := 0
	return Contender{Name: name, Check: IsReference, Run: func() (time.Duration, error) {
		log.WriteString(name)
		runs++
		return time.Duration(seconds[(runs-1)%len(seconds)]) * time.Second, nil
	}}
}

func TestContendersAlternateAndTheWarmUpIsNotCounted(t *testing.T) {
	var log strings.Builder
	c := Case{Ours: scripted("o", &log, 99, 1, 9, 2), Baseline: scripted("b", &log, 99, 8, 6, 1), Bytes: 4e9}
	m, err := measure(t.Context(), c, 3, 0)
	require.NoError(t, err)
	assert.Equal(t, "bo"+"obobob", log.String())

	var out strings.Builder
	r := Result{Name: "hpc/x", Backend: "cpu", Device: "abacus"}
	r.fill(c, m)
	require.NoError(t, JSONLines(&out)(r))
	assert.JSONEq(t, `{"name":"hpc/x", "backend":"cpu", "device":"abacus",
		"ms":2000, "baseline":"b", "baseline_ms":6000, "speedup":3, "gbps":2}`, out.String())

	out.Reset()
	require.NoError(t, Chart(&out, Panel{Results: []Result{r, {Name: "hpc/alone"}}}))
	var chart struct {
		Text []string `xml:"text"`
	}
	require.NoError(t, xml.Unmarshal([]byte(out.String()), &chart))
	assert.Contains(t, chart.Text, "3.00× b")
	assert.NotContains(t, chart.Text, "hpc/alone")
}

func TestWrongResultGivesNoFigure(t *testing.T) {
	var log strings.Builder
	c := Case{Ours: scripted("o", &log, 1), Baseline: scripted("b", &log, 1)}
	c.Ours.Check = func() error { return Near([]float64{1, math.NaN()}, []float64{1, 2}, 1) }
	_, err := measure(t.Context(), c, 1, 0)
	assert.EqualError(t, err, "suri gave a wrong result: element 1 is NaN, want 2")
}

// runPeer measures a workload whose baseline should scale its input.
func runPeer(t *testing.T, tool, name, source string) (Result, error) {
	t.Helper()
	if _, err := exec.LookPath(tool); err != nil {
		t.Skip(tool, "is not installed")
	}
	sources := fstest.MapFS{name: {Data: []byte(source)}}
	for _, support := range []string{"peer.h", "peer.py"} {
		data, err := os.ReadFile("../../peers/" + support)
		require.NoError(t, err)
		sources[support] = &fstest.MapFile{Data: data}
	}
	w := Workload{Name: "scale", Setup: func(env *Env) (Case, error) {
		got := make([]int32, 2)
		return Case{Ours: Contender{Run: env.Timed(func() {}), Check: IsReference}, Baseline: env.Peer(Peer{
			Name: "peer", Source: name, Params: map[string]any{"by": 3},
			Inputs: map[string]any{"x": []int32{5, -7}}, Outputs: map[string]any{"y": got},
			Check: func() error { return Equal(got, []int32{15, -21}) },
		})}, nil
	}}
	results, err := Run(t.Context(), []Workload{w}, Options{Peers: sources, Quick: true, Report: Table(io.Discard)})
	if err != nil {
		return Result{}, err
	}
	return results[0], nil
}

func TestAFailedSetupEndsOnlyItsWorkload(t *testing.T) {
	released := 0
	failing := func(name string, err error) Workload {
		return Workload{Name: name, Setup: func(env *Env) (Case, error) {
			env.Cleanup(func() { released++ })
			return Must(Case{}, err), nil
		}}
	}
	workloads := []Workload{failing("broken", io.ErrShortWrite), failing("absent", ErrMissing)}
	results, err := Run(t.Context(), workloads, Options{Quick: true, Report: Table(io.Discard)})
	require.EqualError(t, err, "broken: short write")
	require.Len(t, results, 1)
	assert.Equal(t, "missing", results[0].Missing)
	assert.Equal(t, 2, released)
}

const scaleInC = `#include "peer.h"
static int *x, y[2];
static void run(void) { for (int i = 0; i < 2; i++) y[i] = x[i] * peer_int("by"); }
static void save(void) { peer_output("y", y, sizeof y); }
static double timer(void (*f)(void)) { f(); return 2.5; }
int main(void) { x = peer_input("x", sizeof y); return peer_serve(timer, run, save); }`

func TestPeerInC(t *testing.T) {
	r, err := runPeer(t, "gcc", "scale.c", scaleInC)
	require.NoError(t, err)
	assert.Equal(t, new(2.5), r.BaselineMS)

	_, err = runPeer(t, "gcc", "scale.c", strings.Replace(scaleInC, "x[i] *", "x[i] +", 1))
	require.ErrorContains(t, err, "peer gave a wrong result: element 0 is 8, want 15")

	_, err = runPeer(t, "gcc", "scale.c", strings.Replace(scaleInC, `"by"`, `"factor"`, 1))
	require.ErrorContains(t, err, "no such parameter: factor")
	assert.NotErrorIs(t, err, ErrMissing, "a broken peer is not a missing one")
}

func TestMissingPeerIsReportedAndNeverFilledIn(t *testing.T) {
	r, err := runPeer(t, "python3", "scale.py", "import peer\nprint('a banner')\npeer.require('no_such_library')")
	require.NoError(t, err)
	assert.Equal(t, "missing: Python cannot import no_such_library", r.Missing)
	assert.Nil(t, r.BaselineMS)
	assert.Nil(t, r.Speedup)

	t.Setenv("CC", "no-such-compiler")
	r, err = runPeer(t, "python3", "scale.c", scaleInC)
	require.NoError(t, err)
	assert.Equal(t, "missing: no-such-compiler is not installed", r.Missing)
}

func TestSummaryCountsOnlyWhatHasASpeedup(t *testing.T) {
	workloads := []Workload{{Set: "s"}, {Set: "s"}, {Set: "s"}, {}}
	results := []Result{
		{Name: "s/fast", Set: "s", Speedup: new(8.0)},
		{Name: "s/slow", Set: "s", Speedup: new(0.5)},
		{Name: "s/alone", Set: "s"},
		{Name: "other", Speedup: new(0.1)},
	}
	var out strings.Builder
	Summary(&out, workloads, results)
	assert.Equal(t, "\ns, 2 of 3 workloads: geometric mean 2.00, least 0.50 (s/slow)\n", out.String())
}
