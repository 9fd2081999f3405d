package harness

import (
	"bufio"
	"fmt"
	"html"
	"io"
	"math"
	"slices"
)

// The chart's layout, in pixels.
const (
	chartWidth   = 900
	chartMargin  = 56  // above the first bar
	labelWidth   = 290 // left of the axis
	axisWidth    = 420
	barPitch     = 20
	axisLow      = -2 // the axis runs from 2^axisLow to 2^axisHigh
	axisHigh     = 4
	fasterColour = "#2a7f62"
	slowerColour = "#c8553d"
)

// Chart draws the speedups as an SVG bar chart on a logarithmic axis. It leaves
// out results whose baseline did not run.
func Chart(w io.Writer, results []Result) error {
	results = slices.DeleteFunc(slices.Clone(results), func(r Result) bool { return r.Speedup == nil })
	x := func(speedup float64) float64 {
		return labelWidth + axisWidth*(min(max(math.Log2(speedup), axisLow), axisHigh)-axisLow)/(axisHigh-axisLow)
	}
	title := "Speed over the baseline's"
	if len(results) > 0 {
		title += " on " + results[0].Device
	}
	bottom := chartMargin + barPitch*len(results)

	out := bufio.NewWriter(w)
	text := func(x float64, y int, anchor, s string) {
		fmt.Fprintf(out, `<text x="%.0f" y="%d" text-anchor="%s">%s</text>`+"\n", x, y, anchor, html.EscapeString(s))
	}
	fmt.Fprintf(out, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13">`+"\n",
		chartWidth, bottom+barPitch)
	fmt.Fprintln(out, `<rect width="100%" height="100%" fill="white"/>`)
	text(chartWidth/2, barPitch, "middle", title)
	for exponent := axisLow; exponent <= axisHigh; exponent++ {
		tick := math.Exp2(float64(exponent))
		text(x(tick), chartMargin-10, "middle", fmt.Sprintf("%g×", tick))
		fmt.Fprintf(out, `<path d="M%.0f %dV%d" stroke="#ccc"/>`+"\n", x(tick), chartMargin-4, bottom)
	}
	for i, r := range results {
		y, from, to, colour := chartMargin+barPitch*i, x(1), x(*r.Speedup), fasterColour
		if to < from {
			from, to, colour = to, from, slowerColour
		}
		text(labelWidth-10, y+13, "end", r.Name)
		fmt.Fprintf(out, `<rect x="%.1f" y="%d" width="%.1f" height="14" fill="%s"/>`+"\n", from, y+2, max(to-from, 1), colour)
		text(to+6, y+13, "start", fmt.Sprintf("%.2f× %s", *r.Speedup, r.Baseline))
	}
	fmt.Fprintln(out, "</svg>")
	return out.Flush()
}
