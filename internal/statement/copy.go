package statement

import (
	"errors"
	"slices"

	"github.com/dyntab/dyntab/internal/access"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/load"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/stage"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
)

// loader reads the files of one site into one table.
type loader struct {
	x      *execution
	table  *catalog.Object
	site   *site
	format *load.Format
	copyOptions
	// source says how the records of a file become rows.
	source rowSource
}

// fileLoads is what a transaction has loaded.
type fileLoads struct {
	stage.History
	// purges remove loaded files, which must wait until their rows are safe.
	purges []func()
}

func (l *fileLoads) committed() {
	for _, purge := range l.purges {
		purge()
	}
}

// newLoader takes the ON_ERROR that holds if the statement and its stage have none.
func (x *execution) newLoader(statement *syntax.Copy, onError string) (*loader, error) {
	if err := x.need(catalog.KindTable, statement.Table, access.Insert); err != nil {
		return nil, err
	}
	table, err := x.target(statement.Table)
	if err != nil {
		return nil, err
	}
	l := &loader{x: x, table: table}
	if l.site, err = x.resolver().site(statement.From.Location, access.Read); err != nil {
		return nil, err
	}
	options, declared, err := x.resolver().fileOptions(l.site, slices.Concat(statement.From.Options, statement.Options))
	if err != nil {
		return nil, err
	}
	options.values = l.site.definition.CopyOptions.With(options.values)
	options.narrow(l.site)
	l.copyOptions = options.copyOptions(onError)
	delete(options.values, "INCLUDE_METADATA")
	if l.format, err = options.format(declared); err != nil {
		return nil, err
	}
	if l.purge {
		if _, err := x.resolver().site(statement.From.Location, access.Write); err != nil {
			return nil, err
		}
	}
	if statement.Query != nil {
		l.source, err = l.newTransform(statement)
	} else {
		l.source, err = l.newMapping(statement)
	}
	return l, err
}

// copyInto loads all the files as one write, together with their load history.
func (x *execution) copyInto(statement *syntax.Copy) (*Result, error) {
	l, err := x.newLoader(statement, "ABORT_STATEMENT")
	if err != nil {
		return nil, err
	}
	if l.validation != "" {
		return l.validate()
	}
	if err := x.lockHistory(l.table); err != nil {
		return nil, err
	}
	files, err := l.newFiles()
	if err != nil || len(files) == 0 {
		return status("Copy executed with 0 files processed."), err
	}
	var loads []*stage.Load
	err = x.write(l.table, func(w *tableWriter) (err error) {
		if loads, err = l.source.loadAll(files, w); err != nil {
			return err
		}
		if l.purge {
			w.tx.loads.purges = append(w.tx.loads.purges, func() { l.remove(files, loads) })
		}
		return w.tx.loads.Add(w.tx.Tx, w.id, loads)
	})
	if err != nil {
		return nil, err
	}
	return l.report(loads), nil
}

// lockHistory waits for the other loads of a table, so that no two take the same file for new.
func (x *execution) lockHistory(table *catalog.Object) error {
	if err := x.transaction().awaitLock(x.ctx, stage.HistoryLock(uint64(table.ID)), x.session.settings.seconds("LOCK_TIMEOUT")); err != nil {
		return err
	}
	x.pin()
	return nil
}

// truncate is clear that also forgets which files were loaded.
func (w *tableWriter) truncate() error {
	if err := w.x.lockHistory(w.table); err != nil {
		return err
	}
	if err := w.clear(); err != nil {
		return err
	}
	return w.tx.loads.Clear(w.tx.Tx, w.x.snapshot, w.id)
}

// newFiles returns the files that the statement is to load.
func (l *loader) newFiles() (files []stage.Info, err error) {
	var size int64
	err = l.site.each(l.x.ctx, func(file stage.Info) error {
		if size > l.sizeLimit {
			return nil
		}
		loaded, err := l.isInTable(file)
		if err == nil && !loaded {
			files, size = append(files, file), size+file.Size
		}
		return err
	})
	return files, err
}

// isInTable reports whether a COPY has loaded the file as it is now.
func (l *loader) isInTable(file stage.Info) (bool, error) {
	last, err := l.x.transaction().loads.Find(l.x.snapshot, uint64(l.table.ID), l.site.address(file.Path))
	if last == nil || last.Status == stage.LoadFailed || l.force {
		return false, err
	}
	return last.Matches(l.site, file)
}

// loadEach loads files one by one. One that fails leaves no row.
func (l *loader) loadEach(files []stage.Info, w *tableWriter) ([]*stage.Load, error) {
	var loads []*stage.Load
	for _, file := range files {
		before := w.tx.Savepoint()
		outcome, err := l.load(file, w.insert, nil)
		if err != nil {
			return nil, err
		}
		if loads = append(loads, outcome); outcome.Status == stage.LoadFailed {
			w.tx.RollbackTo(before)
		}
	}
	return loads, nil
}

// load passes a file's rows to insert, and its faults to note unless that is nil. The caller takes back the rows of one that fails.
func (l *loader) load(file stage.Info, insert func(*vector.Batch) error, note func(load.Fault)) (*stage.Load, error) {
	outcome := &stage.Load{Address: l.site.address(file.Path), Name: l.site.label + file.Path, Time: l.x.env.Now, Table: uint64(l.table.ID)}
	count := func(fault load.Fault) {
		if outcome.Errors++; outcome.Errors == 1 {
			outcome.FirstError, outcome.FirstErrorLine, outcome.FirstErrorColumn = fault.Err.Error(), fault.Line, fault.Column
		}
		if note != nil {
			note(fault)
		}
	}
	err := l.site.read(file.Path, func(opened *stage.Reader, input load.Input) (err error) {
		if outcome.Version, err = stage.VersionOf(opened); err != nil {
			return err
		}
		return l.source.read(opened.Info, input, func(rows *load.Rows) error {
			if len(rows.Faults) > 0 && l.limit.abort {
				return rows.Faults[0].Err
			}
			for _, fault := range rows.Faults {
				count(fault)
			}
			outcome.RowsParsed, outcome.RowsLoaded = outcome.RowsParsed+int64(rows.Records()), outcome.RowsLoaded+int64(rows.Len())
			if l.limit.rows > 0 && outcome.Errors >= l.limit.rows {
				return nil
			}
			return insert(rows.Batch)
		})
	})
	if err != nil && (l.limit.abort || !load.IsAboutFile(err) || errors.Is(err, sqlerr.Invalid) || l.x.ctx.Err() != nil) {
		return nil, err
	}
	if err != nil {
		count(load.Fault{Err: err})
	}
	outcome.ErrorLimit = l.limit.of(outcome.RowsParsed)
	switch {
	case outcome.Errors == 0:
		outcome.Status = stage.Loaded
	case err == nil && outcome.Errors < outcome.ErrorLimit:
		outcome.Status = stage.PartiallyLoaded
	default:
		outcome.Status, outcome.RowsLoaded = stage.LoadFailed, 0
	}
	return outcome, nil
}

// remove carries out PURGE. It keeps a file that has a row which is not in the table.
func (l *loader) remove(files []stage.Info, loads []*stage.Load) {
	var paths []string
	for i, outcome := range loads {
		if outcome.Status == stage.Loaded && l.isUnchanged(files[i]) {
			paths = append(paths, files[i].Path)
		}
	}
	_ = l.site.Remove(l.x.instance.running, paths...) // The rows are committed, and the history skips a file that stays.
}

func (l *loader) isUnchanged(file stage.Info) bool {
	now, err := stage.Stat(l.site, file.Path)
	return err == nil && now.Size == file.Size && now.Modified.Equal(file.Modified) && now.MD5 == file.MD5
}

func (l *loader) report(loads []*stage.Load) *Result {
	files := reportOf(`file, status, rows_parsed NUMBER, rows_loaded NUMBER, error_limit NUMBER, errors_seen NUMBER,
		first_error, first_error_line NUMBER, first_error_character NUMBER, first_error_column_name`)
	var total int64
	for _, outcome := range loads {
		if total += outcome.RowsLoaded; !l.failedOnly || outcome.Status != stage.Loaded {
			files.add(outcome.Name, outcome.Status, outcome.RowsParsed, outcome.RowsLoaded, outcome.ErrorLimit, outcome.Errors,
				unlessZero(outcome.FirstError), unlessZero(outcome.FirstErrorLine), nil, unlessZero(outcome.FirstErrorColumn))
		}
	}
	return files.outcome(total)
}

// unlessZero returns nil for the zero value, which a report shows as NULL.
func unlessZero[T comparable](value T) any {
	if value == *new(T) {
		return nil
	}
	return value
}
