package sqltests

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/dyntab/dyntab/engine"
	"github.com/dyntab/dyntab/internal/syntax"
)

// runner runs the records of one file. Its methods return what is wrong, or "".
type runner struct {
	conn     *engine.Conn
	labelled map[string]labelledResult
	// corrections would make the wrong results so far right.
	corrections []correction
}

// labelledResult is the first result with some label, which the later ones must equal.
type labelledResult struct {
	line   int
	digest string
}

func (r *runner) run(ctx context.Context, rec record) string {
	if rec.types != "" {
		return r.query(ctx, rec)
	}
	last, err := r.exec(ctx, rec.sql)
	switch {
	case err == nil && rec.wantCount != nil && last.RowsAffected != *rec.wantCount:
		return fmt.Sprintf("expected %d rows to change, but %d did", *rec.wantCount, last.RowsAffected)
	case err == nil && rec.wantError:
		return fmt.Sprintf("expected an error with %q, but the statement succeeded", rec.errorText)
	case err == nil:
		return ""
	case !rec.wantError, errors.Is(err, engine.ErrInternal): // A bug is never the error that a file expects.
		return "the statement failed: " + describe(err)
	case !strings.Contains(strings.ToLower(err.Error()), strings.ToLower(rec.errorText)):
		return fmt.Sprintf("expected an error with %q, but got: %v", rec.errorText, err)
	}
	return ""
}

// exec runs the statements of text, up to the first that fails.
func (r *runner) exec(ctx context.Context, text string) (last engine.Result, err error) {
	for script := syntax.NewSplitter(strings.NewReader(text)); ; {
		script.MySQL = r.conn.Dialect() == engine.MySQL
		source, err := script.Next()
		if errors.Is(err, io.EOF) {
			return last, nil
		}
		if err == nil {
			last, err = r.conn.Exec(ctx, source.Text)
		}
		if err != nil {
			return last, source.Locate(err)
		}
	}
}

func (r *runner) query(ctx context.Context, rec record) string {
	rows, err := r.conn.Query(ctx, rec.sql)
	if err != nil {
		return "the query failed: " + describe(err)
	}
	if columns := len(rows.Columns()); columns != len(rec.types) {
		return fmt.Sprintf("expected %d columns (%s), but the query has %d", len(rec.types), rec.types, columns)
	}
	got, err := readResult(rows, rec.types, rec.order)
	if err != nil {
		return "the query failed: " + describe(err)
	}
	// A labelled query with no "----" is checked against its label alone.
	if rec.label == "" || rec.hasRows {
		if difference := got.difference(rec.want); difference != "" {
			if fix, possible := correct(rec, got); possible && r.checkLabel(rec, got) == "" {
				r.corrections = append(r.corrections, fix)
			}
			return "wrong result (- expected, + got):" + difference
		}
	}
	return r.checkLabel(rec, got)
}

func (r *runner) checkLabel(rec record, got result) string {
	if rec.label == "" {
		return ""
	}
	first, seen := r.labelled[rec.label]
	if !seen {
		r.labelled[rec.label] = labelledResult{line: rec.line, digest: got.digest()}
	} else if first.digest != got.digest() {
		return fmt.Sprintf("the result differs from the one labelled %s at line %d", rec.label, first.line)
	}
	return ""
}

func describe(err error) string {
	if known, ok := errors.AsType[*engine.Error](err); ok && known.Stack != "" {
		return err.Error() + "\n" + known.Stack
	}
	return err.Error()
}
