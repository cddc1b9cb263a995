package main

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/dyntab/dyntab/cmd/dtshell/internal/shell"
	"github.com/dyntab/dyntab/engine"
)

// release is set by the linker in a release build.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// runShell is dtshell with no subcommand.
func runShell(ctx context.Context, args []string, std streams) error {
	flags, err := parseShellFlags(args)
	if err != nil {
		return err
	}
	if flags.files == nil && flags.commands == nil {
		flags.files = []string{"-"}
	}
	return runScripts(ctx, flags, std, func(*engine.DB) error { return nil })
}

// runScripts opens the database, runs the files and commands, and if they succeed calls then.
func runScripts(ctx context.Context, flags shellFlags, std streams, then func(*engine.DB) error) (err error) {
	if flags.version {
		_, err := fmt.Fprintf(std.out, "dtshell %s %s %s/%s\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
		return err
	}
	// Every file is opened first, so that a misspelled name leaves the database untouched.
	var scripts []shell.Script
	standardInput := shell.Script{Text: std.in, Live: true}
	for _, name := range flags.files {
		if name == "-" {
			scripts = append(scripts, standardInput)
			continue
		}
		file, err := shell.Open(name)
		if err != nil {
			return usageError{err}
		}
		defer file.Close() //nolint:errcheck // The file is only read.
		scripts = append(scripts, shell.Script{Name: name, Text: file})
	}
	for _, command := range flags.commands {
		scripts = append(scripts, shell.Script{Text: strings.NewReader(command)})
	}

	db, err := openDatabase(flags.database)
	if err != nil {
		return err
	}
	defer func() {
		if closeErr := db.Close(); closeErr != nil {
			err = closeErr
		}
	}()
	sh, err := shell.New(db, shell.Options{
		Format: flags.format, KeepGoing: flags.keepGoing, Greeting: greeting(flags.database), Out: std.out, Err: std.err,
	})
	if err != nil {
		return err
	}
	if err := sh.Run(ctx, scripts...); err != nil {
		return err
	}
	return then(db)
}

func greeting(database engine.Options) string {
	place := "in memory; --db DIR keeps it"
	if database.Dir != "" {
		place = "in " + database.Dir
	}
	return fmt.Sprintf("dyntab %s. The database is %s.", version(), place)
}
