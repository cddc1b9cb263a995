package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/dyntab/dyntab/cmd/dtshell/internal/display"
	"github.com/dyntab/dyntab/engine"
	"github.com/dyntab/dyntab/internal/syntax"
)

var (
	// ErrReported says that something failed, and that the user has been told.
	ErrReported = errors.New("a statement or test failed")

	errQuit      = errors.New("the script asked to quit")
	errCancelled = errors.New("the statement was cancelled")
)

// Script is a stream of statements and commands.
type Script struct {
	// Name is the file's, or "" for any other text.
	Name string
	Text io.Reader
	// Live says that it is standard input, whose writer may wait for each answer.
	Live bool
	// typed says that a person has just typed it.
	typed bool
}

// Options say how to run scripts.
type Options struct {
	Format display.Format
	// KeepGoing goes on after a failed statement.
	KeepGoing bool
	// Greeting opens a conversation.
	Greeting string
	Out, Err io.Writer
}

// Shell runs scripts on one connection, which lasts until its database is closed.
type Shell struct {
	Options
	db       *engine.DB
	conn     *engine.Conn
	out, err *display.Screen
	timing   bool
	failed   bool
	// depth is how many files .read has open.
	depth int
}

// New connects a shell to db.
func New(db *engine.DB, options Options) (*Shell, error) {
	conn, err := db.Connect()
	if err != nil {
		return nil, err
	}
	return &Shell{Options: options, db: db, conn: conn, out: display.NewScreen(options.Out), err: display.NewScreen(options.Err)}, nil
}

// Run runs the scripts in order. A live one from a terminal is a conversation.
func (s *Shell) Run(ctx context.Context, scripts ...Script) (err error) {
	s.failed = false
	for _, script := range scripts {
		if script.Live && display.IsTerminal(script.Text) {
			err = s.converse(ctx, script.Text)
		} else {
			err = s.runScript(ctx, script)
		}
		if errors.Is(err, errQuit) {
			break
		} else if err != nil {
			return err
		}
	}
	if s.failed {
		return ErrReported
	}
	return nil
}

// Open opens a file of SQL.
func Open(name string) (*os.File, error) {
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder, not a file of SQL", name)
	}
	return os.Open(name)
}

// runScript returns an error if the script did not reach its end.
func (s *Shell) runScript(ctx context.Context, script Script) error {
	for statements := syntax.NewSplitter(script.Text); ; {
		statements.MySQL = s.speaksMySQL()
		source, err := statements.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		var failure error
		if source.IsCommand() {
			failure = s.runCommand(ctx, source.Text)
		} else {
			failure = s.runStatement(ctx, source.Text)
		}
		if failure != nil && !errors.Is(failure, errQuit) && !errors.Is(failure, ErrReported) {
			s.report(script, source, failure)
		}
		if err := errors.Join(s.out.Flush(), s.err.Flush()); err != nil {
			return err
		}
		if errors.Is(failure, errQuit) {
			return failure
		}
		if failure != nil {
			if s.failed = true; !s.KeepGoing || ctx.Err() != nil {
				return ErrReported
			}
		}
	}
}

func (s *Shell) speaksMySQL() bool { return s.conn.Dialect() == engine.MySQL }

func (s *Shell) runStatement(ctx context.Context, text string) error {
	start := time.Now()
	ctx, hideProgress := s.err.ShowProgress(ctx)
	rows, err := s.conn.Query(ctx, text)
	hideProgress()
	if err == nil {
		err = s.Format.WriteRows(s.out, rows, start)
	}
	if ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx))) {
		s.err.EraseLine() // It holds the echo of Ctrl-C.
		return errCancelled
	}
	if err == nil && s.timing {
		fmt.Fprintln(s.err, s.err.Paint(display.Dim, "Time: "+spellDuration(time.Since(start))))
	}
	return err
}

func spellDuration(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

// report tells of a failure, in the format if that has a way to, and else on standard error.
func (s *Shell) report(script Script, source syntax.Source, failure error) {
	located := failure
	// In a conversation, lines count from the start of the statement and not of the script.
	if conversation := script.typed || script.Live && s.Format.WriteError != nil; !conversation {
		located = source.Locate(failure)
	}
	known, isKnown := errors.AsType[*engine.Error](failure)
	if s.Format.WriteError != nil {
		s.Format.WriteError(s.out, located)
	} else {
		if script.Name != "" {
			located = fmt.Errorf("%s: %w", script.Name, located)
		}
		_ = s.out.Flush() // Rows come before their error. A failure to write stays, for the next flush.
		fmt.Fprintln(s.err, s.err.Paint(display.Red, "error:"), located)
		// A position inside a longer message is about some other text.
		if isKnown && known.Error() == failure.Error() {
			s.err.Point(source.Text, known.Position)
		}
	}
	if isKnown {
		fmt.Fprint(s.err, known.Stack)
	}
}

// texts runs a query of the shell's own, and returns its values as text.
func texts(ctx context.Context, conn *engine.Conn, query string) ([][]string, error) {
	rows, err := conn.Query(engine.WithDialect(ctx, engine.Snowflake), query)
	if err != nil {
		return nil, err
	}
	var all [][]string
	for rows.Next() {
		row := make([]string, len(rows.Columns()))
		for i := range row {
			if !rows.IsNull(i) {
				row[i] = rows.Text(i)
			}
		}
		all = append(all, row)
	}
	return all, rows.Err()
}
