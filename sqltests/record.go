package sqltests

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/dyntab/dyntab/internal/syntax"
)

// engineName is what skipif and onlyif call this engine.
const engineName = "dyntab"

// record is a statement or a query, with what is expected of it.
type record struct {
	line int // of its header
	sql  string

	wantError bool
	errorText string
	// wantCount is how many rows a statement must change, or nil.
	wantCount *int64

	// needsPython marks a record that is only "require python", with the modules that follow.
	needsPython bool
	modules     []string

	// Of a query only.
	types   string
	order   string // nosort, rowsort or valuesort
	label   string
	hasRows bool // whether "----" is there
	want    []string
	// wantAt is the index among the file's lines of want, or of where it would go.
	wantAt int
}

// reader turns the lines of a file into records.
type reader struct {
	lines []string
	read  int // lines so far, so the number of the latest
}

// readRecords returns the records that apply to this engine, up to any halt.
func readRecords(text string) ([]record, *Failure) {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n")
	r := &reader{lines: strings.Split(text, "\n")}
	var records []record
	skip := false
	for r.read < len(r.lines) {
		header := r.take()
		words := strings.Fields(header)
		if len(words) == 0 || isComment(header) {
			continue
		}
		line := r.read
		var err error
		switch words[0] {
		case "skipif", "onlyif":
			if len(words) < 2 {
				return nil, &Failure{Line: line, Message: words[0] + " needs the name of an engine"}
			}
			skip = skip || strings.EqualFold(words[1], engineName) == (words[0] == "skipif")
			continue
		case "halt":
			if !skip {
				return records, nil
			}
		case "hash-threshold":
			// It says when a writer of files should hash. A reader sees for itself which results are hashed.
			if len(words) < 2 || strings.Trim(words[1], "0123456789") != "" {
				err = errors.New("hash-threshold needs a number")
			}
		case "require":
			if len(words) < 2 || words[1] != "python" {
				err = errors.New(`expected "require python", and then any modules`)
			} else if !skip {
				records = append(records, record{line: line, needsPython: true, modules: words[2:]})
			}
		case "statement", "query":
			var next record
			if next, err = r.record(header, words); err == nil && !skip {
				records = append(records, next)
			}
		default:
			err = fmt.Errorf("unknown record %q: expected statement, query, skipif, onlyif, require, hash-threshold or halt", words[0])
		}
		if err != nil {
			return nil, &Failure{Line: line, Message: err.Error()}
		}
		skip = false
	}
	return records, nil
}

func (r *reader) take() string {
	r.read++
	return r.lines[r.read-1]
}

func isComment(line string) bool { return strings.HasPrefix(line, "#") }
func isBlank(line string) bool   { return strings.TrimSpace(line) == "" }

func (r *reader) record(header string, words []string) (record, error) {
	rec := record{line: r.read, order: "nosort"}
	switch {
	case len(words) > 1 && words[1] == "error":
		_, text, _ := strings.Cut(header, "error")
		rec.wantError, rec.errorText = true, strings.TrimSpace(text)
	case words[0] == "query":
		if err := rec.readQueryHeader(words[1:]); err != nil {
			return rec, err
		}
	case len(words) > 2 && words[1] == "count":
		count, err := strconv.ParseInt(words[2], 10, 64)
		if err != nil {
			return rec, errors.New("statement count needs a number")
		}
		rec.wantCount = &count
	case len(words) < 2 || words[1] != "ok":
		return rec, errors.New(`expected "statement ok", "statement count N" or "statement error"`)
	}
	if rec.sql, rec.hasRows = r.sql(); isBlank(rec.sql) {
		return rec, errors.New("the record has no SQL")
	}
	if rec.hasRows && rec.types == "" {
		return rec, errors.New(`only a query that succeeds has rows after "----"`)
	}
	if rec.wantAt = r.read; !rec.hasRows && isBlank(r.lines[r.read-1]) {
		rec.wantAt--
	}
	// A row may start with #, so comments stay in, for the comparison to tell apart.
	for rec.hasRows && r.read < len(r.lines) && !isBlank(r.lines[r.read]) {
		rec.want = append(rec.want, r.take())
	}
	return rec, nil
}

func (rec *record) readQueryHeader(args []string) error {
	if len(args) == 0 || strings.Trim(args[0], "IRT") != "" {
		return errors.New("a query needs a letter for each column: I, R or T")
	}
	rec.types, args = args[0], args[1:]
	if len(args) > 0 && (args[0] == "nosort" || args[0] == "rowsort" || args[0] == "valuesort") {
		rec.order, args = args[0], args[1:]
	}
	if len(args) > 0 && !isComment(args[0]) {
		rec.label, args = args[0], args[1:]
	}
	if len(args) > 0 && !isComment(args[0]) {
		return fmt.Errorf("unexpected %q after the label %q; the sort modes are nosort, rowsort and valuesort", args[0], rec.label)
	}
	return nil
}

// sql reads up to a blank line or "----", and reports whether it was the latter.
// Between $$ and $$, every line is part of the SQL.
func (r *reader) sql() (text string, hasRows bool) {
	var lines []string
	quoted := false
	for r.read < len(r.lines) {
		line := r.take()
		if !quoted {
			if hasRows = strings.TrimSpace(line) == "----"; hasRows || isBlank(line) {
				break
			}
			if isComment(line) {
				continue
			}
		}
		lines = append(lines, line)
		if quoted || strings.Contains(line, "$$") {
			quoted = syntax.EndsInDollarString(strings.Join(lines, "\n"))
		}
	}
	return strings.Join(lines, "\n"), hasRows
}
