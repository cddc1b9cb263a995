package shell

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/reeflective/readline"
	"github.com/reeflective/readline/inputrc"

	"github.com/dyntab/dyntab/cmd/dtshell/internal/display"
	"github.com/dyntab/dyntab/internal/syntax"
)

// maxHistoryEntry keeps an escaped entry under the 64 KiB at which the editor stops reading its history file.
const maxHistoryEntry = 10_000

// makeRoom steps two rows down, scrolling if it must, and back. The editor needs a row below the entry,
// which may itself wrap, and without a probe it cannot tell that it is at the foot of the screen.
const makeRoom = "\x1bD\x1bD\x1b[2A"

var editorSettings = map[string]any{
	"enable-bracketed-paste": true,
	"completion-ignore-case": true,
	// Later lines get no prompt, so that a statement can be copied from the screen.
	"multiline-column": false,
	// The editor drops the keys that arrive together with the terminal's answer to a probe.
	"cursor-position-probe": false,
	// The editor would paint comments itself, inside strings too, and whatever NO_COLOR says.
	"comment-begin": "\x00",
	// Without these, the bytes of a character outside ASCII are taken for keys with Meta.
	"convert-meta": false,
	"input-meta":   true,
	"output-meta":  true,
}

// editorKeys has each arrow twice, since the editor takes Meta for Escape and either spelling may win.
var editorKeys = map[string]string{
	`\e[A`: "up-line-or-history", `\M-[A`: "up-line-or-history",
	`\e[B`: "down-line-or-history", `\M-[B`: "down-line-or-history",
	`\C-i`: "complete-sql",
}

func (s *Shell) editor(ctx context.Context) *readline.Shell {
	editor := readline.NewShell(inputrc.WithApp("dtshell"))
	editor.Prompt.Primary(func() string { return s.out.Paint(display.Bold, prompt) })
	editor.AcceptMultiline = func(entry []rune) bool { return syntax.IsCompleteIn(string(entry), s.speaksMySQL()) }
	editor.SyntaxHighlighter = func(entry []rune) string { return s.out.Highlight(string(entry)) + makeRoom }
	editor.Keymap.Register(map[string]func(){
		"complete-sql":   func() { complete(editor, s.columns(ctx)) },
		"insert-comment": func() { editor.Line().Insert(0, []rune("-- ")...) },
	})
	for name, value := range editorSettings {
		editor.Config.Vars[name] = value
	}
	for keys, action := range editorKeys {
		for _, keymap := range []string{"emacs", "vi-insert"} {
			editor.Config.Binds[keymap][inputrc.Unescape(keys)] = inputrc.Bind{Action: action}
		}
	}
	if path := historyPath(); path != "" {
		history, _ := readline.NewHistoryFromFile(path) // A file that is not there yet is made by the first entry.
		editor.History.Add("history", discreetHistory{history})
	}
	return editor
}

// complete extends the word before the cursor as far as its candidates agree. If that adds nothing, it opens a menu of them.
func complete(editor *readline.Shell, columns [][]string) {
	line, cursor := editor.Line(), editor.Cursor()
	prefix, matches := candidates(string(*line), string((*line)[:cursor.Pos()]), columns)
	length := utf8.RuneCountInString(prefix)
	switch shared := sharedPrefix(matches); {
	case len(matches) == 1 || len(shared) > length:
		cursor.Move(-length)
		line.Cut(cursor.Pos(), cursor.Pos()+length)
		cursor.InsertAt(shared...)
	case len(matches) > 1 && length == len(prefix): // The menu counts bytes for characters, and would cut too much.
		editor.Completer = func([]rune, int) readline.Completions {
			completions := readline.CompleteValues(matches...).NoSort()
			completions.PREFIX = prefix
			return completions
		}
		editor.Keymap.Commands()["menu-complete"]()
	}
}

func sharedPrefix(texts []string) []rune {
	if len(texts) == 0 {
		return nil
	}
	shared := []rune(texts[0])
	for _, text := range texts {
		for !strings.HasPrefix(text, string(shared)) {
			shared = shared[:len(shared)-1]
		}
	}
	return shared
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

// discreetHistory forgets an entry that may hold a password, or that is too long to be read back.
type discreetHistory struct{ readline.History }

func (h discreetHistory) Write(entry string) (int, error) {
	if len(entry) > maxHistoryEntry || strings.Contains(strings.ToUpper(entry), "PASSWORD") {
		return h.Len(), nil
	}
	return h.History.Write(entry)
}
