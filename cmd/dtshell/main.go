// Dtshell runs SQL on a dyntab database, serves it, runs sqllogictest files, and lays out SQL.
//
// Run it with --help for its flags, or see docs/shell.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/dyntab/dyntab/cmd/dtshell/internal/shell"
)

// The exit statuses.
const (
	exitSuccess = 0
	exitFailure = 1
	exitUsage   = 2
)

// streams are the standard input, output and error.
type streams struct {
	in       io.Reader
	out, err io.Writer
}

// usageError is a mistake in the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func main() {
	os.Exit(run(context.Background(), os.Args[1:], streams{os.Stdin, os.Stdout, os.Stderr}))
}

func run(ctx context.Context, args []string, std streams) int {
	err := dispatch(ctx, args, std)
	_, misused := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return exitSuccess
	case errors.Is(err, flag.ErrHelp):
		fmt.Fprint(std.out, usage)
		return exitSuccess
	case misused:
		fmt.Fprintf(std.err, "dtshell: %v\nRun dtshell --help for usage.\n", err)
		return exitUsage
	case !errors.Is(err, shell.ErrReported):
		fmt.Fprintf(std.err, "dtshell: %v\n", err)
	}
	return exitFailure
}

func dispatch(ctx context.Context, args []string, std streams) error {
	if len(args) > 0 {
		switch args[0] {
		case "fmt":
			return runFormatter(args[1:], std)
		case "check":
			return runCheck(ctx, args[1:], std)
		case "test":
			return runTests(ctx, args[1:], std)
		case "serve":
			return runServer(ctx, args[1:], std)
		}
	}
	return runShell(ctx, args, std)
}
