package main

import (
	"context"
	"fmt"
	"runtime"

	"github.com/dyntab/dyntab/sqltests"
)

// outcome is what running one file came to.
type outcome struct {
	failures []sqltests.Failure
	err      error
}

// runTests is dtshell test. Files run in parallel, and are reported in order.
func runTests(ctx context.Context, args []string, std streams) error {
	var options sqltests.Options
	flags := newFlagSet(&options.MemoryBudget)
	flags.BoolVar(&options.NoCheck, "no-check", false, "")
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
			failures, err := sqltests.RunFile(ctx, file, options)
			outcomes[i] <- outcome{failures, err}
		}()
	}
	failed := 0
	for i, file := range files {
		result := <-outcomes[i]
		if result.failures == nil && result.err == nil {
			fmt.Fprintln(std.out, "ok  ", file)
			continue
		}
		failed++
		fmt.Fprintln(std.out, "FAIL", file)
		for _, failure := range result.failures {
			fmt.Fprintln(std.out, failure)
		}
		if result.err != nil {
			fmt.Fprintf(std.out, "%s: %v\n", file, result.err)
		}
	}
	fmt.Fprintf(std.out, "%d passed, %d failed\n", len(files)-failed, failed)
	if failed > 0 {
		return errReported
	}
	return nil
}
