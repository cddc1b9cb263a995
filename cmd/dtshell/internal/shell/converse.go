package shell

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/reeflective/readline"
	"github.com/reeflective/readline/inputrc"

	"github.com/dyntab/dyntab/cmd/dtshell/internal/display"
	"github.com/dyntab/dyntab/internal/syntax"
)

const (
	prompt             = "dyntab> "
	continuationPrompt = "   ...> "
)

// converse runs what a person types. A failure ends only that entry, and leaves the exit status alone.
func (s *shell) converse(ctx context.Context, in io.Reader) error {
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
func (s *shell) plainEditor(in io.Reader) func() (string, error) {
	lines := bufio.NewReader(in)
	return func() (entry string, err error) {
		for next := prompt; ; next = continuationPrompt {
			fmt.Fprint(s.Err, next)
			line, err := lines.ReadString('\n')
			if entry += line; err != nil || syntax.IsComplete(entry) {
				return entry, err
			}
		}
	}
}

func (s *shell) editor(ctx context.Context) *readline.Shell {
	editor := readline.NewShell(inputrc.WithApp("dtshell"))
	editor.Prompt.Primary(func() string { return s.out.Paint(display.Bold, prompt) })
	editor.Prompt.Secondary(func() string { return s.out.Paint(display.Dim, continuationPrompt) })
	editor.AcceptMultiline = func(entry []rune) bool { return syntax.IsComplete(string(entry)) }
	editor.SyntaxHighlighter = func(entry []rune) string { return s.out.Highlight(string(entry)) }
	editor.Completer = func(entry []rune, cursor int) readline.Completions { return s.complete(ctx, entry, cursor) }
	for name, value := range map[string]any{
		"enable-bracketed-paste": true,
		"completion-ignore-case": true,
		"comment-begin":          "--",
		"multiline-column":       false,
		// Without these, the bytes of a character outside ASCII are taken for keys with Meta.
		"convert-meta": false,
		"input-meta":   true,
		"output-meta":  true,
	} {
		editor.Config.Vars[name] = value
	}
	for keys, action := range map[string]string{`\e[A`: "up-line-or-history", `\e[B`: "down-line-or-history"} {
		editor.Config.Binds["emacs"][inputrc.Unescape(keys)] = inputrc.Bind{Action: action}
	}
	if path := historyPath(); path != "" {
		history, _ := readline.NewHistoryFromFile(path) // A file that is not there yet is made by the first entry.
		editor.History.Add("history", discreetHistory{history})
	}
	return editor
}

// historyPath returns "" if no history is to be kept on disk.
func historyPath() string {
	if path, set := os.LookupEnv("DTSHELL_HISTORY"); set {
		return path
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".dtshell_history")
}

// discreetHistory forgets an entry that may hold a password.
type discreetHistory struct{ readline.History }

func (h discreetHistory) Write(entry string) (int, error) {
	if strings.Contains(strings.ToUpper(entry), "PASSWORD") {
		return h.Len(), nil
	}
	return h.History.Write(entry)
}
