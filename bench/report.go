package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// timings are the times of one thing, round by round.
type timings []time.Duration

// add records what a timed call returned.
func (t *timings) add(elapsed time.Duration, err error) error {
	*t = append(*t, elapsed)
	return err
}

func (t timings) median() time.Duration {
	sorted := slices.Sorted(slices.Values(t))
	return (sorted[(len(t)-1)/2] + sorted[len(t)/2]) / 2
}

// ratio is how many times longer a took than b.
type ratio float64

func ratioOf(a, b time.Duration) ratio { return ratio(a.Seconds() / b.Seconds()) }

func (r ratio) String() string { return fmt.Sprintf("%.2f×", float64(r)) }

func geometricMean(ratios []ratio) ratio {
	logs := 0.0
	for _, r := range ratios {
		logs += math.Log(float64(r))
	}
	return ratio(math.Exp(logs / float64(len(ratios))))
}

// printHeader starts a Markdown table.
func printHeader(titles ...string) {
	fmt.Printf("\n| %s |\n|---|%s\n", strings.Join(titles, " | "), strings.Repeat("--:|", len(titles)-1))
}

// printRow adds a row to the table, with times in milliseconds.
func printRow(cells ...any) {
	for _, cell := range cells {
		if elapsed, ok := cell.(time.Duration); ok {
			cell = fmt.Sprintf("%.2f", elapsed.Seconds()*1000)
		}
		fmt.Printf("| %v ", cell)
	}
	fmt.Println("|")
}
