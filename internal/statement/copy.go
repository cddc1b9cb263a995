package statement

import (
	"slices"
	"strings"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/load"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
)

// copyInto loads all the files as one write, so a bad row in any of them leaves the table as it was.
func (x *execution) copyInto(statement *syntax.Copy) (*Result, error) {
	table, err := x.target(statement.Table)
	if err != nil {
		return nil, err
	}
	loader, err := x.newLoader(statement, table)
	if err != nil {
		return nil, err
	}
	paths, err := load.Glob(statement.Path)
	if err != nil {
		return nil, err
	}
	files := reportOf(`file, status, rows_parsed NUMBER, rows_loaded NUMBER, error_limit NUMBER, errors_seen NUMBER,
		first_error, first_error_line NUMBER, first_error_character NUMBER, first_error_column_name`)
	var total int64
	err = x.write(table, func(w *tableWriter) error {
		for _, path := range paths {
			rows, err := loader.load(path, w)
			if err != nil {
				return err
			}
			total += rows
			files.add(path, "LOADED", rows, rows, 1, 0, nil, nil, nil, nil)
		}
		return nil
	})
	return files.outcome(total), err
}

// loader reads files into one table.
type loader struct {
	x      *execution
	table  *catalog.Object
	format *load.Format
	// columns are those that a file may fill, and positions is where each is in the table.
	columns   []load.Column
	positions []int
}

func (x *execution) newLoader(statement *syntax.Copy, table *catalog.Object) (*loader, error) {
	format, err := x.fileFormat(statement.Options)
	if err != nil {
		return nil, err
	}
	listed, err := columnIDs(table, statement.Columns)
	if err != nil {
		return nil, err
	}
	l := &loader{x: x, table: table, format: format}
	for position, column := range table.Table.Columns {
		if len(listed) == 0 || slices.Contains(listed, column.ID) {
			l.positions = append(l.positions, position)
		}
	}
	slices.SortStableFunc(l.positions, func(a, b int) int {
		return slices.Index(listed, table.Table.Columns[a].ID) - slices.Index(listed, table.Table.Columns[b].ID)
	})
	for _, position := range l.positions {
		column := table.Table.Columns[position]
		hasDefault := column.Default != "" || column.Identity != catalog.Sequence{}
		l.columns = append(l.columns, load.Column{Name: column.Name, Type: column.Type, NotNull: column.NotNull, HasDefault: hasDefault})
	}
	return l, nil
}

func (l *loader) load(path string, w *tableWriter) (rows int64, err error) {
	file, err := load.Open(path, l.format, l.columns)
	if err != nil {
		return 0, err
	}
	kernels, err := l.kernels(file.Targets())
	if err != nil {
		return 0, err
	}
	err = file.Read(l.x.ctx, l.x.instance.library, l.x.env, func(read *vector.Batch) (err error) {
		whole := &vector.Batch{Columns: make([]*vector.Vector, len(kernels)), Weights: read.Weights}
		for position, kernel := range kernels {
			if whole.Columns[position], err = kernel(read); err != nil {
				return err
			}
		}
		rows += int64(read.Len())
		return w.insert(whole)
	})
	return rows, err
}

// kernels returns how each of the table's columns follows from a batch of a file that fills targets.
func (l *loader) kernels(targets []int) ([]expr.Kernel, error) {
	kernels := make([]expr.Kernel, len(l.table.Table.Columns))
	for i, target := range targets {
		kernels[l.positions[target]] = func(read *vector.Batch) (*vector.Vector, error) { return read.Columns[i], nil }
	}
	for position := range kernels {
		if kernels[position] != nil {
			continue
		}
		value, err := l.defaultOf(position)
		if err != nil {
			return nil, err
		}
		if kernels[position], err = expr.Compile(value, nil, l.x.env); err != nil {
			return nil, err
		}
	}
	return kernels, nil
}

func (l *loader) defaultOf(position int) (expr.Expr, error) {
	column := l.table.Table.Columns[position]
	value, err := l.x.resolver().defaultOf(l.table, column)
	if value == nil || err != nil {
		return expr.Null(column.Type), err
	}
	return expr.Assign(value, column.Type, column.Name)
}

// fileFormat returns Snowflake's format if there is a FILE_FORMAT, and else one to be detected, with the options applied.
func (x *execution) fileFormat(options []syntax.Option) (*load.Format, error) {
	format := load.Detected()
	if i := slices.IndexFunc(options, func(o syntax.Option) bool { return o.Name == "FILE_FORMAT" }); i >= 0 {
		given := options[i]
		if given.List == nil || slices.ContainsFunc(given.List, func(o syntax.Option) bool { return o.Name == "" || o.Name == "FORMAT_NAME" }) {
			return nil, sqlerr.At(given.Pos(), sqlerr.Unsupported, "a named file format is not supported; write FILE_FORMAT = (TYPE = CSV ...)")
		}
		format, options = load.Exact(), slices.Concat(given.List, options[:i], options[i+1:])
	}
	for _, written := range options {
		if err := x.setCopyOption(format, written); err != nil {
			return nil, sqlerr.Locate(err, written.Pos())
		}
	}
	return format, nil
}

// fixedCopyOptions have only the value that says what every load does.
var fixedCopyOptions = map[string]string{"ON_ERROR": "ABORT_STATEMENT", "FORCE": "TRUE", "PURGE": "FALSE", "RETURN_FAILED_ONLY": "FALSE"}

func (x *execution) setCopyOption(format *load.Format, written syntax.Option) (err error) {
	items := written.List
	if items == nil {
		items = []syntax.Option{written}
	}
	values := make([]string, len(items))
	for i, item := range items {
		if values[i], err = x.optionText(item); err != nil {
			return err
		}
	}
	only, fixed := fixedCopyOptions[written.Name]
	if !fixed {
		return format.Set(written.Name, values...)
	}
	if value := strings.Join(values, ", "); !strings.EqualFold(value, only) {
		return sqlerr.New(sqlerr.Unsupported, "%s = %s is not supported: only %s is", written.Name, value, only)
	}
	return nil
}
