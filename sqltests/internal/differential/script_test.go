package differential

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/statement"
)

// record is a statement that must succeed, or with kinds, a query and its rows.
type record struct {
	sql   string
	kinds []kind
	rows  [][]string
}

// script is what dyntab must pass.
type script []record

// String spells the script as a sqllogictest file.
func (s script) String() string {
	var file strings.Builder
	for _, r := range s {
		if r.kinds == nil {
			fmt.Fprintf(&file, "statement ok\n%s\n\n", r.sql)
		} else {
			fmt.Fprintf(&file, "query %s rowsort\n%s\n----\n%s\n", string(r.kinds), r.sql, spellRows(r.rows))
		}
	}
	return file.String()
}

func spellRows(rows [][]string) string {
	var lines strings.Builder
	for _, row := range slices.SortedFunc(slices.Values(rows), slices.Compare) {
		lines.WriteString(strings.Join(row, "\t") + "\n")
	}
	return lines.String()
}

func spellCell(text string, isNull bool) string {
	switch {
	case isNull:
		return "NULL"
	case text == "":
		return "(empty)"
	default:
		return text
	}
}

// setting is how a script is run, which must not change its results.
type setting struct {
	memoryBudget int64
	// restartEvery, unless 0, keeps the database on disk and reopens it after so many records.
	restartEvery int
}

func settingOf(seed uint64) setting {
	var s setting
	if seed%4 == 0 {
		s.memoryBudget = 64 << 10
	}
	if seed%15 == 0 {
		s.restartEvery = 17
	}
	return s
}

// run runs the script on a new database. If it fails it returns the records up to the one at fault.
func (s script) run(ctx context.Context, how setting) (failed script, err error) {
	options := statement.Options{ManualClock: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), MemoryBudget: how.memoryBudget}
	stretch := max(1, len(s))
	if how.restartEvery > 0 {
		if options.Dir, err = os.MkdirTemp("", "differential"); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(options.Dir)) }()
		stretch = how.restartEvery
	}
	for start := 0; start < len(s); start += stretch {
		if ran, err := s[start:min(start+stretch, len(s))].runOn(ctx, options); err != nil {
			return s[:start+ran], err
		}
	}
	return nil, nil
}

// runOn opens a database, and returns how many records it ran there.
func (s script) runOn(ctx context.Context, options statement.Options) (ran int, err error) {
	instance, err := statement.Open(options)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, instance.Close()) }()
	session := instance.NewSession("root")
	for i, r := range s {
		rows, err := execute(ctx, session, r.sql)
		if err == nil && r.kinds != nil && spellRows(rows) != spellRows(r.rows) {
			err = fmt.Errorf("the rows are\n%s", spellRows(rows))
		}
		if err != nil {
			return i + 1, err
		}
	}
	return len(s), nil
}

func execute(ctx context.Context, session *statement.Session, sql string) (rows [][]string, err error) {
	result, err := session.ExecuteText(ctx, sql)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	for {
		batch, err := result.Next()
		if errors.Is(err, io.EOF) {
			return rows, nil
		}
		if err != nil {
			return nil, err
		}
		for i := range batch.Len() {
			var row []string
			for _, column := range batch.Columns {
				row = append(row, spellCell(expr.Display(column.Value(i), nil), column.IsNull(i)))
			}
			rows = append(rows, row)
		}
	}
}
