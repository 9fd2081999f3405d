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
	chartMargin  = 52 // above the first bar
	letterWidth  = 8  // at most
	barPitch     = 18
	fasterColour = "#2a7f62"
	slowerColour = "#c8553d"
)

// An axis covers at most the speedups from 2^axisLow to 2^axisHigh.
const axisLow, axisHigh = -2, 4

// A Panel is one column of a chart.
type Panel struct {
	Title   string
	Results []Result
}

// A bar is one speedup, with the text beside it.
type bar struct {
	row      int
	exponent float64 // of two
	label    string
}

// Chart draws speedups as an SVG bar chart, with a row for each workload and the same logarithmic
// axis in every panel. It leaves out results whose baseline did not run.
func Chart(w io.Writer, panels ...Panel) error {
	var names []string
	var nameWidth, labelWidth int
	bars, low, high := make([][]bar, len(panels)), -1.0, 1.0
	for i, p := range panels {
		for _, r := range p.Results {
			if r.Speedup == nil {
				continue
			}
			if !slices.Contains(names, r.Name) {
				names = append(names, r.Name)
			}
			b := bar{slices.Index(names, r.Name), min(max(math.Log2(*r.Speedup), axisLow), axisHigh), fmt.Sprintf("%.2f×", *r.Speedup)}
			if r.Baseline != "" {
				b.label += " " + r.Baseline
			}
			bars[i], low, high = append(bars[i], b), min(low, math.Floor(b.exponent)), max(high, b.exponent)
			nameWidth, labelWidth = max(nameWidth, letterWidth*(len(r.Name)+2)), max(labelWidth, letterWidth*len(b.label))
		}
	}
	bottom, panelWidth := chartMargin+barPitch*len(names), float64(chartWidth-nameWidth)/float64(len(panels))

	out := bufio.NewWriter(w)
	text := func(x float64, y int, anchor, s string) {
		fmt.Fprintf(out, `<text x="%.0f" y="%d" text-anchor="%s">%s</text>`+"\n", x, y, anchor, html.EscapeString(s))
	}
	fmt.Fprintf(out, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13">`+"\n",
		chartWidth, bottom+barPitch/2)
	fmt.Fprintln(out, `<rect width="100%" height="100%" fill="white"/>`)
	for row, name := range names {
		text(float64(nameWidth-letterWidth), chartMargin+barPitch*row+13, "end", name)
	}
	for i, p := range panels {
		left := float64(nameWidth) + panelWidth*float64(i)
		x := func(exponent float64) float64 {
			return left + (panelWidth-float64(labelWidth+2*letterWidth))*(exponent-low)/(high-low)
		}
		text(left-2*letterWidth, barPitch, "start", p.Title)
		for tick := low; tick <= high; tick++ {
			text(x(tick), chartMargin-10, "middle", fmt.Sprintf("%g×", math.Exp2(tick)))
			fmt.Fprintf(out, `<path d="M%.0f %dV%d" stroke="#ddd"/>`+"\n", x(tick), chartMargin-4, bottom)
		}
		for _, b := range bars[i] {
			y, from, to, colour := chartMargin+barPitch*b.row, x(0), x(b.exponent), fasterColour
			if to < from {
				from, to, colour = to, from, slowerColour
			}
			fmt.Fprintf(out, `<rect x="%.1f" y="%d" width="%.1f" height="13" fill="%s"/>`+"\n", from, y+2, max(to-from, 1), colour)
			text(to+5, y+13, "start", b.label)
		}
	}
	fmt.Fprintln(out, "</svg>")
	return out.Flush()
}
