package main

import (
	"fmt"
	"html"
	"math"
	"slices"
	"strings"
)

// A line of the chart holds the ratios of one package against one peer.
type line struct {
	pkg, peer string
	ratios    []float64
}

// lines groups the timed rows that have a peer.
func lines(results []result) []line {
	var all []line
	for _, r := range results {
		if r.Theirs == 0 || thousandOf[r.Unit] == "" {
			continue
		}
		i := slices.IndexFunc(all, func(l line) bool { return l.pkg == r.Package && l.peer == r.Peer })
		if i < 0 {
			i, all = len(all), append(all, line{pkg: r.Package, peer: r.Peer})
		}
		all[i].ratios = append(all[i].ratios, r.ratio())
	}
	return all
}

// chart draws each ratio as a dot on a logarithmic axis.
func chart(results []result) string {
	const width, top, step, left, right = 860, 72, 21, 330, 745
	all := lines(results)
	low, high := 0.5, 10.0
	for _, l := range all {
		low, high = min(low, slices.Min(l.ratios)), max(high, slices.Max(l.ratios))
	}
	x := func(ratio float64) float64 { return left + (right-left)*math.Log(ratio/low)/math.Log(high/low) }
	bottom := top + step*len(all)

	var b strings.Builder
	tag := func(format string, args ...any) { fmt.Fprintf(&b, format+"\n", args...) }
	tag(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="13" fill="#1f2328">`, width, bottom+8)
	tag(`<rect width="100%%" height="100%%" rx="6" fill="#fff"/>`)
	tag(`<text x="16" y="26" font-size="16" font-weight="bold">How many times faster than the peer</text>`)
	tag(`<text x="%d" y="26" text-anchor="end" fill="#59636e">a dot for each timed row; red is slower</text>`, width-16)
	for _, tick := range []float64{0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000} {
		if tick > high {
			break
		}
		stroke := "#e4e8ec"
		if tick == 1 {
			stroke = "#59636e"
		}
		tag(`<path d="M%.1f %dV%d" stroke="%s"/>`, x(tick), top-14, bottom-8, stroke)
		tag(`<text x="%.1f" y="%d" text-anchor="middle" font-size="11" fill="#59636e">%v×</text>`, x(tick), top-20, tick)
	}
	for i, l := range all {
		y, least, most := top+step*i, slices.Min(l.ratios), slices.Max(l.ratios)
		tag(`<text x="16" y="%d" font-weight="bold">%s</text>`, y+4, html.EscapeString(l.pkg))
		tag(`<text x="116" y="%d" fill="#59636e">%s</text>`, y+4, html.EscapeString(l.peer))
		tag(`<path d="M%.1f %dH%.1f" stroke="#b6d7f7" stroke-width="6"/>`, x(min(1, least)), y, x(max(1, most)))
		for _, ratio := range l.ratios {
			fill := "#0969da"
			if ratio < 1 {
				fill = "#cf222e"
			}
			tag(`<circle cx="%.1f" cy="%d" r="4" fill="%s"/>`, x(ratio), y, fill)
		}
		label := number(most)
		if number(least) != label {
			label = number(least) + " to " + label
		}
		tag(`<text x="%.1f" y="%d" font-size="12">%s×</text>`, x(max(1, most))+10, y+4, label)
	}
	tag(`</svg>`)
	return b.String()
}
