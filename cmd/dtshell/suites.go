package main

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/dyntab/dyntab/cmd/dtshell/internal/display"
	"github.com/dyntab/dyntab/cmd/dtshell/internal/shell"
	"github.com/dyntab/dyntab/sqltests"
)

// outcome is what running one file came to.
type outcome struct {
	file     string
	elapsed  time.Duration
	failures []sqltests.Failure
	err      error
}

// runTests is dtshell test. Files run in parallel, and are reported in order.
func runTests(ctx context.Context, args []string, std streams) error {
	var options sqltests.Options
	flags := newFlagSet(&options.MemoryBudget, &options.Dialect)
	flags.BoolVar(&options.NoCheck, "no-check", false, "")
	flags.BoolVar(&options.Rewrite, "rewrite", false, "")
	junit := flags.String("junit", "", "")
	paths, err := parseFlags(flags, args)
	if err != nil {
		return err
	}
	if len(paths) == 0 {
		return usagef("dtshell test needs a file or a folder")
	}
	var files []string
	for _, path := range paths {
		found, err := sqltests.Find(path)
		if err != nil {
			return usageError{err}
		}
		files = append(files, found...)
	}

	outcomes := make([]chan outcome, len(files))
	running := make(chan struct{}, runtime.GOMAXPROCS(0))
	for i, file := range files {
		outcomes[i] = make(chan outcome, 1)
		go func() {
			running <- struct{}{}
			defer func() { <-running }()
			start := time.Now()
			failures, err := sqltests.RunFile(ctx, file, options)
			outcomes[i] <- outcome{file, time.Since(start), failures, err}
		}()
	}
	results := make([]outcome, len(files))
	failed, out := 0, display.NewScreen(std.out)
	for i := range files {
		results[i] = <-outcomes[i]
		if results[i].failed() {
			failed++
		}
		for line := range strings.Lines(results[i].report()) {
			fmt.Fprintln(out, out.Paint(styleOf(line), strings.TrimSuffix(line, "\n")))
		}
		_ = out.Flush() // The exit status tells the outcome, whether or not anyone reads this.
	}
	fmt.Fprintf(std.out, "%d passed, %d failed\n", len(files)-failed, failed)
	if *junit != "" {
		if err := writeJUnit(*junit, results); err != nil {
			return err
		}
	}
	if failed > 0 {
		return shell.ErrReported
	}
	return nil
}

func (o outcome) failed() bool {
	return o.err != nil || slices.ContainsFunc(o.failures, func(f sqltests.Failure) bool { return !f.Rewritten })
}

func (o outcome) report() string {
	out := &strings.Builder{}
	switch {
	case o.failed():
		fmt.Fprintln(out, "FAIL", o.file)
	case o.failures != nil:
		fmt.Fprintln(out, "ok  ", o.file, "(rewritten)")
	default:
		fmt.Fprintln(out, "ok  ", o.file)
	}
	for _, failure := range o.failures {
		if failure.Rewritten {
			failure.Message = "rewrote a " + failure.Message
		}
		fmt.Fprintln(out, failure)
	}
	if o.err != nil {
		fmt.Fprintf(out, "%s: %v\n", o.file, o.err)
	}
	return out.String()
}

// styleOf colours a line of a report.
func styleOf(line string) display.Style {
	switch {
	case strings.HasPrefix(line, "FAIL "), strings.HasPrefix(line, "- "):
		return display.Red
	case strings.HasPrefix(line, "+ "):
		return display.Green
	}
	return display.Plain
}
