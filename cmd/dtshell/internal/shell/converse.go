package shell

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/reeflective/readline"

	"github.com/dyntab/dyntab/cmd/dtshell/internal/display"
	"github.com/dyntab/dyntab/internal/syntax"
)

const (
	prompt             = "dyntab> "
	continuationPrompt = "   ...> "
)

// converse runs what a person types. A failure ends only that entry, and leaves the exit status alone.
func (s *Shell) converse(ctx context.Context, in io.Reader) error {
	defer func(failed bool) { s.failed = failed }(s.failed)
	// Catching the signal throughout keeps a Ctrl-C between two statements from ending the process.
	ignored := make(chan os.Signal, 1)
	signal.Notify(ignored, os.Interrupt)
	defer signal.Stop(ignored)

	s.timing = true
	fmt.Fprintf(s.Err, "%s\n%s\n", s.Greeting, s.err.Paint(display.Dim, "Enter .help for help."))
	readEntry := s.plainEditor(in)
	if s.out.IsTerminal() {
		readEntry = s.editor(ctx).Readline
	}
	for {
		entry, err := readEntry()
		switch {
		case errors.Is(err, readline.ErrInterrupt):
			continue
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		entryCtx, stop := signal.NotifyContext(ctx, os.Interrupt)
		err = s.runScript(entryCtx, Script{Text: strings.NewReader(entry), typed: true})
		stop()
		if err != nil && !errors.Is(err, ErrReported) {
			return err
		}
	}
}

// plainEditor reads entries when the output is no terminal that an editor could draw on.
func (s *Shell) plainEditor(in io.Reader) func() (string, error) {
	lines := bufio.NewReader(in)
	return func() (entry string, err error) {
		for next := prompt; ; next = continuationPrompt {
			fmt.Fprint(s.Err, next)
			line, err := lines.ReadString('\n')
			if entry += line; err != nil || syntax.IsCompleteIn(entry, s.speaksMySQL()) {
				return entry, err
			}
		}
	}
}
