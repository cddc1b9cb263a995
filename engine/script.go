package engine

import (
	"context"
	"errors"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
)

// eachStatement runs the statements of a script, up to the first that fails. It
// finds the end of each only after the one before has run, which may change the dialect.
func (c *Conn) eachStatement(ctx context.Context, script string, arguments int, run func(text string) error) error {
	if !strings.Contains(script, ";") {
		return run(script)
	}
	whole := strings.TrimRightFunc(script, unicode.IsSpace)
	switch _, _, rest := c.cut(ctx, whole); {
	case c.isEmpty(ctx, rest):
		return run(script)
	case arguments > 0:
		return sqlerr.New(sqlerr.Invalid, "arguments can be given to only one statement at a time")
	}
	for remaining := whole; remaining != ""; {
		skipped, first, rest := c.cut(ctx, remaining)
		if !c.isEmpty(ctx, first) {
			if err := run(first); err != nil {
				before := whole[:len(whole)-len(remaining)+skipped]
				return syntax.Source{Text: first, Start: positionAfter(before)}.Locate(err)
			}
		}
		remaining = rest
	}
	return nil
}

// cut also returns how many bytes come before the first statement. The script must not end in a space.
func (c *Conn) cut(ctx context.Context, script string) (skipped int, first, rest string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	trimmed := strings.TrimSpace(c.session.trim(ctx, script))
	first, rest = c.session.cut(ctx, trimmed)
	return len(script) - len(trimmed), first, rest
}

// isEmpty reports whether text has nothing but comments and semicolons.
func (c *Conn) isEmpty(ctx context.Context, text string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	statements := syntax.NewSplitter(strings.NewReader(text))
	statements.MySQL = c.session.speaksMySQL(ctx)
	_, err := statements.Next()
	return errors.Is(err, io.EOF)
}

func positionAfter(text string) sqlerr.Position {
	lastLine := text[strings.LastIndexByte(text, '\n')+1:]
	return sqlerr.Position{Line: 1 + strings.Count(text, "\n"), Column: 1 + utf8.RuneCountInString(lastLine)}
}
