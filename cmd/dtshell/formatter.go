package main

import (
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/dyntab/dyntab/cmd/dtshell/internal/shell"
	"github.com/dyntab/dyntab/internal/syntax"
)

type formatter struct {
	options      syntax.PrettyOptions
	write, check bool
	std          streams
}

// runFormatter is dtshell fmt. A file that fails does not stop the others.
func runFormatter(args []string, std streams) error {
	f := formatter{std: std}
	flags := flag.NewFlagSet("dtshell fmt", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.BoolVar(&f.write, "write", false, "")
	flags.BoolVar(&f.check, "check", false, "")
	flags.BoolVar(&f.options.Hoist, "hoist", false, "")
	flags.IntVar(&f.options.Width, "width", 100, "")
	files, err := parseFlags(flags, args)
	switch {
	case err != nil:
		return err
	case f.options.Width < 1:
		return usagef("--width must be positive")
	case f.write && f.check:
		return usagef("--write and --check cannot be used together")
	case f.write && files == nil:
		return usagef("--write needs a file")
	case files == nil:
		files = []string{"-"}
	}
	var result error
	for _, name := range files {
		changed, err := f.format(name)
		if err != nil {
			fmt.Fprintf(std.err, "error: %s: %v\n", name, err)
			result = shell.ErrReported
		} else if changed && f.check {
			fmt.Fprintln(std.out, name)
			result = shell.ErrReported
		}
	}
	return result
}

func (f formatter) format(name string) (changed bool, err error) {
	var before []byte
	if name == "-" {
		before, err = io.ReadAll(f.std.in)
	} else {
		before, err = os.ReadFile(name)
	}
	if err != nil {
		return false, err
	}
	after, err := syntax.Pretty(string(before), f.options)
	if err != nil {
		return false, err
	}
	switch changed = after != string(before); {
	case f.check:
	case !f.write || name == "-":
		_, err = io.WriteString(f.std.out, after)
	case changed:
		err = os.WriteFile(name, []byte(after), 0o600)
	}
	return changed, err
}
