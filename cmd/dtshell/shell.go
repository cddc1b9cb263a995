package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/dyntab/dyntab/engine"
	"github.com/dyntab/dyntab/internal/syntax"
)

// script is a stream of statements.
type script struct {
	// name is the file's, or "" for -c and standard input.
	name string
	text io.Reader
	// interactive is whether a person is typing it. They get prompts, and errors do not end the run.
	interactive bool
	// live is whether it is standard input, whose writer may wait for each answer.
	live bool
}

// shell runs scripts on one connection.
type shell struct {
	conn      *engine.Conn
	format    format
	keepGoing bool
	out       *bufio.Writer
	err       io.Writer
	failed    bool
}

func runShell(ctx context.Context, args []string, std streams) (err error) {
	flags, err := parseShellFlags(args)
	if err != nil {
		return err
	}
	// Every file is opened first, so that a misspelled name leaves the database untouched.
	var scripts []script
	for _, name := range flags.files {
		if name == "-" {
			scripts = append(scripts, standardInput(std.in))
			continue
		}
		file, err := openScript(name)
		if err != nil {
			return usageError{err}
		}
		defer file.Close() //nolint:errcheck // The file is only read.
		scripts = append(scripts, script{name: name, text: file})
	}
	for _, command := range flags.commands {
		scripts = append(scripts, script{text: strings.NewReader(command)})
	}
	if scripts == nil {
		scripts = []script{standardInput(std.in)}
	}

	db, err := engine.Open(flags.database)
	if err != nil {
		return err
	}
	defer func() {
		if closeErr := db.Close(); closeErr != nil {
			err = closeErr
		}
	}()
	conn, err := db.Connect()
	if err != nil {
		return err
	}
	s := &shell{conn: conn, format: flags.format, keepGoing: flags.keepGoing, out: bufio.NewWriter(std.out), err: std.err}
	for _, script := range scripts {
		if err := s.runScript(ctx, script); err != nil {
			return err
		}
	}
	if s.failed {
		return errReported
	}
	return nil
}

func openScript(name string) (*os.File, error) {
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder, not a file of SQL", name)
	}
	return os.Open(name)
}

func standardInput(in io.Reader) script {
	file, isFile := in.(*os.File)
	return script{text: in, live: true, interactive: isFile && term.IsTerminal(int(file.Fd()))}
}

// runScript returns an error if the run must stop.
func (s *shell) runScript(ctx context.Context, script script) error {
	statements := syntax.NewSplitter(script.text)
	if script.interactive {
		prompts := &prompter{in: script.text, out: s.err}
		statements = syntax.NewSplitter(prompts)
		prompts.pending = statements.Pending
	}
	for {
		source, err := statements.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		failure := s.runStatement(ctx, source.Text, script.interactive)
		// In a conversation, lines count from the start of the statement and not of the script.
		if conversation := script.interactive || script.live && s.format.writeError != nil; !conversation {
			failure = source.Locate(failure)
		}
		if failure != nil && s.format.writeError != nil {
			s.format.writeError(s.out, failure)
		}
		if err := s.out.Flush(); err != nil {
			return err
		}
		if failure == nil {
			continue
		}
		s.report(script.name, failure)
		if script.interactive {
			continue
		}
		if s.failed = true; !s.keepGoing {
			return errReported
		}
	}
}

func (s *shell) runStatement(ctx context.Context, text string, interactive bool) error {
	if interactive {
		var stop context.CancelFunc
		ctx, stop = signal.NotifyContext(ctx, os.Interrupt)
		defer stop()
	}
	start := time.Now()
	rows, err := s.conn.Query(ctx, text)
	if err != nil {
		return err
	}
	return s.format.writeRows(s.out, rows, start)
}

// report tells of a failed statement on standard error, unless the format has done so.
func (s *shell) report(file string, err error) {
	if file != "" {
		file += ": "
	}
	if s.format.writeError == nil {
		fmt.Fprintf(s.err, "error: %s%v\n", file, err)
	}
	if known, ok := errors.AsType[*engine.Error](err); ok {
		fmt.Fprint(s.err, known.Stack)
	}
}

// prompter shows a prompt whenever it waits for a line.
type prompter struct {
	in      io.Reader
	out     io.Writer
	pending func() bool
}

func (p *prompter) Read(buffer []byte) (int, error) {
	if p.pending() {
		fmt.Fprint(p.out, "   ...> ")
	} else {
		fmt.Fprint(p.out, "dyntab> ")
	}
	return p.in.Read(buffer)
}
