package main

import (
	"fmt"
	"html"
	"math"
	"slices"
	"strings"
)

// A series is one line of the chart: the ratios of one package against one peer.
type series struct {
	pkg, peer  string
	ratios     []float64
	pureRatios []float64 // with no assembly on either side
}

// allSeries groups every row that times us beside a peer.
func allSeries(results []result) []series {
	var all []series
	for _, r := range results {
		if !r.isRace() {
			continue
		}
		i := slices.IndexFunc(all, func(s series) bool { return s.pkg == r.Package && s.peer == r.Peer })
		if i < 0 {
			i = len(all)
			all = append(all, series{pkg: r.Package, peer: r.Peer})
		}
		all[i].ratios = append(all[i].ratios, r.ratio())
		if r.PureTheirs > 0 {
			all[i].pureRatios = append(all[i].pureRatios, r.pureRatio())
		}
	}
	return all
}

// The chart's geometry, in pixels.
const (
	chartWidth = 930
	firstLine  = 76
	lineHeight = 20
	axisLeft   = 410
	axisRight  = 790
)

// The axis runs between these ratios. A dot beyond them stands at its end, and the
// line's label has the figure.
const lowestRatio, highestRatio = 0.1, 100

// position returns where a ratio lies on the logarithmic axis.
func position(ratio float64) float64 {
	ratio = min(max(ratio, lowestRatio), highestRatio)
	return axisLeft + (axisRight-axisLeft)*math.Log(ratio/lowestRatio)/math.Log(highestRatio/lowestRatio)
}

func colour(ratio float64) string {
	if ratio < 1 {
		return "#cf222e"
	}
	return "#0969da"
}

// chart draws each ratio as a dot.
func chart(results []result) string {
	all := allSeries(results)
	bottom := firstLine + lineHeight*len(all)

	var b strings.Builder
	tag := func(format string, args ...any) { fmt.Fprintf(&b, format+"\n", args...) }
	tag(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="13" fill="#1f2328">`, chartWidth, bottom+8)
	tag(`<rect width="100%%" height="100%%" rx="6" fill="#fff"/>`)
	tag(`<text x="16" y="26" font-size="16" font-weight="bold">How many times faster than the peer</text>`)
	tag(`<text x="%d" y="26" text-anchor="end" fill="#59636e">a dot for each timed row, a ring for it in pure Go; red is slower</text>`, chartWidth-16)
	for _, tick := range []float64{0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100} {
		stroke := "#e4e8ec"
		if tick == 1 {
			stroke = "#59636e"
		}
		tag(`<path d="M%.1f %dV%d" stroke="%s"/>`, position(tick), firstLine-14, bottom-8, stroke)
		tag(`<text x="%.1f" y="%d" text-anchor="middle" font-size="11" fill="#59636e">%v×</text>`, position(tick), firstLine-20, tick)
	}
	for i, s := range all {
		y := firstLine + lineHeight*i
		least, most := slices.Min(s.ratios), slices.Max(s.ratios)
		tag(`<text x="16" y="%d" font-weight="bold">%s</text>`, y+4, html.EscapeString(s.pkg))
		tag(`<text x="146" y="%d" fill="#59636e">%s</text>`, y+4, html.EscapeString(s.peer))
		tag(`<path d="M%.1f %dH%.1f" stroke="#d6e8fa" stroke-width="6"/>`, position(min(1, least)), y, position(max(1, most)))
		for _, ratio := range s.pureRatios {
			tag(`<circle cx="%.1f" cy="%d" r="3.5" fill="#fff" stroke="%s"/>`, position(ratio), y, colour(ratio))
		}
		for _, ratio := range s.ratios {
			tag(`<circle cx="%.1f" cy="%d" r="4" fill="%s"/>`, position(ratio), y, colour(ratio))
		}
		label := times(most)
		if times(least) != label {
			label = number(least) + " to " + label
		}
		tag(`<text x="%d" y="%d" text-anchor="end" font-size="12">%s</text>`, chartWidth-16, y+4, label)
	}
	tag(`</svg>`)
	return b.String()
}
