package shell

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dyntab/dyntab/cmd/dtshell/internal/display"
	"github.com/dyntab/dyntab/engine"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
)

// maxDepth stops a file that reads itself.
const maxDepth = 32

// errUsage is answered with how the command is written.
var errUsage = errors.New("wrong arguments")

type command struct {
	name, arguments, help string
	run                   func(s *Shell, ctx context.Context, arguments string) error
}

func commands() []command {
	return []command{
		{".graph", "[mermaid]", "Draw the dynamic tables, with their inputs, modes and lags", (*Shell).graph},
		{".help", "", "List the commands", (*Shell).help},
		{".import", "FILE TABLE [OPTION...]", "Load a file into a table, or make the table from the file", (*Shell).importFile},
		{".maxrows", "N", "Show at most N rows of a table on a terminal; 0 shows all", (*Shell).setMaxRows},
		{".mode", "[FORMAT]", "Show or set the format: table, line, csv, tsv or json", (*Shell).mode},
		{".quit", "", "Leave the shell", func(*Shell, context.Context, string) error { return errQuit }},
		{".read", "FILE", "Run a script", (*Shell).read},
		{".schema", "[TABLE]", "Show the SQL that makes a table or view, or the current schema", (*Shell).schema},
		{".tables", "[PATTERN]", "List the tables and views whose names are LIKE the pattern", (*Shell).tables},
		{".timer", "on|off", "Show how long each statement takes", (*Shell).timer},
		{".watch", "[-n SECONDS] [-c COUNT] [QUERY]", "Repeat a query, or list the latest refreshes, until Ctrl-C", (*Shell).watch},
	}
}

func (s *Shell) runCommand(ctx context.Context, line string) error {
	name, arguments := cutArgument(strings.TrimRight(line, "; \t"))
	if name = strings.ToLower(name); name == ".exit" {
		name = ".quit"
	}
	all := commands()
	i := slices.IndexFunc(all, func(c command) bool { return c.name == name })
	if i < 0 {
		return sqlerr.New(sqlerr.Syntax, "unknown command %s; .help lists the commands", name)
	}
	err := errUsage
	if all[i].arguments != "" || arguments == "" {
		err = all[i].run(s, ctx, arguments)
	}
	if errors.Is(err, errUsage) {
		return sqlerr.New(sqlerr.Syntax, "usage: %s", strings.TrimSpace(name+" "+all[i].arguments))
	}
	// A position would be in SQL that the command wrote, which the user never sees.
	if known, ok := errors.AsType[*engine.Error](err); ok && known.Error() == err.Error() {
		bare := *known
		bare.Position = sqlerr.Position{}
		return &bare
	}
	return err
}

// cutArgument splits off the first argument, which ends at a blank unless it is in quotes.
func cutArgument(text string) (first, rest string) {
	if strings.HasPrefix(text, "'") || strings.HasPrefix(text, `"`) {
		if first, rest, closed := strings.Cut(text[1:], text[:1]); closed {
			return first, strings.TrimSpace(rest)
		}
	}
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}

// say writes text. A format that programs read gets it as a result with one value.
func (s *Shell) say(column, text string) error {
	if s.Format.WriteError != nil {
		return s.Format.WriteRows(s.out, display.Texts([]string{column}, []string{text}), time.Now())
	}
	_, err := fmt.Fprintln(s.out, text)
	return err
}

func (s *Shell) help(context.Context, string) error {
	const width = 17
	var lines []string
	for _, c := range commands() {
		form := strings.TrimSpace(c.name + " " + c.arguments)
		if len(form) >= width {
			lines, form = append(lines, form), ""
		}
		lines = append(lines, fmt.Sprintf("%-*s%s", width, form, c.help))
	}
	return s.say("help", strings.Join(lines, "\n")+`

A statement ends with a semicolon. Tab completes, Ctrl-R searches the history,
Ctrl-C cancels a statement, and Ctrl-D leaves.`)
}

func (s *Shell) mode(_ context.Context, name string) error {
	if name == "" {
		return s.say("mode", s.Format.Name)
	}
	format, err := display.FormatNamed(name)
	if err != nil {
		return sqlerr.New(sqlerr.Invalid, "unknown format %s: %w", name, err)
	}
	s.Format = format
	return nil
}

func (s *Shell) setMaxRows(_ context.Context, count string) error {
	limit, err := strconv.Atoi(count)
	if err != nil || limit < 0 {
		return errUsage
	}
	s.out.MaxRows = limit
	return nil
}

func (s *Shell) timer(_ context.Context, state string) error {
	if state = strings.ToLower(state); state != "on" && state != "off" {
		return errUsage
	}
	s.timing = state == "on"
	return nil
}

func (s *Shell) read(ctx context.Context, arguments string) error {
	name, rest := cutArgument(arguments)
	if name == "" || rest != "" {
		return errUsage
	}
	if s.depth == maxDepth {
		return sqlerr.New(sqlerr.Limit, ".read is nested more than %d deep", maxDepth)
	}
	file, err := Open(name)
	if err != nil {
		return sqlerr.New(sqlerr.Invalid, "%w", err)
	}
	defer file.Close() //nolint:errcheck // The file is only read.
	s.depth++
	defer func() { s.depth-- }()
	return s.runScript(ctx, Script{Name: name, Text: file})
}

func (s *Shell) importFile(ctx context.Context, arguments string) error {
	path, rest := cutArgument(arguments)
	// The table's name is SQL, so it ends at the first blank outside quotes.
	quoted := false
	end := strings.IndexFunc(rest+" ", func(r rune) bool {
		quoted = quoted != (r == '"')
		return !quoted && unicode.IsSpace(r)
	})
	if end <= 0 {
		return errUsage
	}
	table, file, options := rest[:end], syntax.QuoteString(path), rest[end:]
	if _, err := texts(ctx, s.conn, "DESCRIBE TABLE "+table); errors.Is(err, engine.ErrNotFound) && options == "" {
		return s.runStatement(engine.WithDialect(ctx, engine.Snowflake), "CREATE TABLE "+table+" AS SELECT * FROM "+file)
	}
	return s.runStatement(ctx, "COPY INTO "+table+" FROM "+file+options)
}

func (s *Shell) tables(ctx context.Context, arguments string) error {
	pattern, rest := cutArgument(arguments)
	if rest != "" {
		return errUsage
	} else if pattern == "" {
		pattern = "%"
	}
	return s.runStatement(engine.WithDialect(ctx, engine.Snowflake), `SHOW OBJECTS LIKE `+syntax.QuoteString(pattern)+` IN DATABASE ->>
		SELECT "schema_name" AS "schema", "name", IFF("is_dynamic" = 'Y', 'DYNAMIC TABLE', "kind") AS "kind", "rows"
		FROM $1 WHERE "schema_name" <> 'INFORMATION_SCHEMA' ORDER BY 1, 2`)
}

func (s *Shell) schema(ctx context.Context, table string) error {
	kind := "TABLE"
	if table == "" {
		current, err := texts(ctx, s.conn, "SELECT CURRENT_SCHEMA()")
		if err != nil {
			return err
		}
		kind, table = "SCHEMA", syntax.QuoteName(current[0][0])
	}
	rows, err := texts(ctx, s.conn, "SELECT GET_DDL('"+kind+"', "+syntax.QuoteString(table)+")")
	if err != nil {
		return err
	}
	if s.Format.WriteError != nil {
		return s.say("ddl", rows[0][0])
	}
	return s.say("ddl", s.out.Highlight(rows[0][0]))
}
