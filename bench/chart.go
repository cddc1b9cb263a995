package main

import (
	"fmt"
	"math"
	"os"
	"strings"
	"time"
)

// The chart's measures, in pixels. Its axis of time is logarithmic, from 1 ms to 1,000.
const (
	chartLeft, chartTop = 70, 56
	decadeWidth         = 190
	decades             = 3
	rowHeight           = 18

	ourColor, peerColor = "#1f6feb", "#c98a00"
)

// writeChart draws each table's refresh and recompute as two dots on a line, in SVG.
func writeChart(path string, contests []*contest) error {
	right, bottom := chartLeft+decades*decadeWidth, chartTop+len(contests)*rowHeight
	var svg strings.Builder
	draw := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	draw(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">`, right+70, bottom+10)
	draw(`<rect width="100%%" height="100%%" fill="white"/>`)
	draw(`<text x="%d" y="18"><tspan fill="%s">● dyntab's refresh</tspan> <tspan dx="16" fill="%s">● DuckDB's recompute</tspan></text>`, chartLeft, ourColor, peerColor)
	for decade := range decades + 1 {
		x := chartLeft + decade*decadeWidth
		draw(`<path d="M%d %dV%d" stroke="#ddd"/><text x="%[1]d" y="%[4]d" text-anchor="middle">%[5]g ms</text>`, x, chartTop-10, bottom, chartTop-14, math.Pow10(decade))
	}
	for i, c := range contests {
		y, ours, theirs := chartTop+i*rowHeight, position(c.refreshes.median()), position(c.recomputes.median())
		draw(`<text x="10" y="%d">%s</text><text x="%d" y="%[1]d" text-anchor="end">%.0[4]f×</text>`, y+4, c.name, right+55, float64(c.gain()))
		draw(`<path d="M%d %dH%d" stroke="#999"/>`, ours, y, theirs)
		draw(`<circle cx="%d" cy="%d" r="5" fill="%s"/><circle cx="%d" cy="%[2]d" r="5" fill="%[5]s"/>`, ours, y, ourColor, theirs, peerColor)
	}
	draw(`</svg>`)
	return os.WriteFile(path, []byte(svg.String()), 0o644)
}

func position(elapsed time.Duration) int {
	return chartLeft + int(decadeWidth*min(max(math.Log10(elapsed.Seconds()*1000), 0), decades))
}
