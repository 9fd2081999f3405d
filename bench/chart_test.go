package main

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/bench/internal/harness"
)

var redraw = flag.Bool("redraw", false, "draw the README's chart from the figures in docs/performance.md")

func TestTheChartShowsTheManualsFigures(t *testing.T) {
	const path = "../docs/plain.svg"
	page, err := os.ReadFile("../docs/performance.md")
	if errors.Is(err, fs.ErrNotExist) && os.Getenv("CI") != "true" {
		t.Skip("the test runs away from its source")
	}
	require.NoError(t, err)
	panels := []harness.Panel{{Title: "Speed over CUDA C++, on an H100"}, {Title: "over OpenMP, on 16 Xeon cores"}, {Title: "over ISPC, on one core"}}
	columns := []int{3, 4, 6}
	for line := range strings.Lines(string(page)) {
		cells := strings.Split(strings.NewReplacer(" ", "", "`", "", "*", "").Replace(line), "|")
		if !strings.HasPrefix(line, "| `plain/") || cells[1] == "plain/" {
			continue
		}
		for i, column := range columns {
			if cells[column] != "" {
				speedup, err := strconv.ParseFloat(cells[column], 64)
				require.NoError(t, err)
				panels[i].Results = append(panels[i].Results, harness.Result{Name: strings.TrimPrefix(cells[1], "plain/"), Speedup: &speedup})
			}
		}
	}
	require.Len(t, panels[0].Results, 15)

	var chart strings.Builder
	require.NoError(t, harness.Chart(&chart, panels...))
	if *redraw {
		require.NoError(t, os.WriteFile(path, []byte(chart.String()), 0o644))
	}
	drawn, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, chart.String(), string(drawn), "run: go test ./bench -run Chart -redraw")
}
