package statement

import (
	"context"
	"fmt"
	"slices"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
)

// Feed passes rows of width values to insert, many at a time and one after another. It may reuse the slice.
type Feed func(ctx context.Context, width int, insert func([]vector.Value) error) error

// Append is an INSERT whose rows come from feed, which it calls at most once. With no columns, the rows have all.
func (s *Session) Append(ctx context.Context, table string, columns []string, feed Feed) (*Result, error) {
	request, err := appendRequest(table, columns, feed)
	if err != nil {
		return nil, err
	}
	return s.Execute(ctx, request)
}

func appendRequest(table string, columns []string, feed Feed) (Request, error) {
	parts, err := parseName(table)
	if err != nil {
		return Request{}, err
	}
	insert := &syntax.Insert{Table: syntax.Name{Parts: parts}}
	for _, column := range columns {
		parts, err := parseName(column)
		if err != nil || len(parts) > 1 {
			return Request{}, sqlerr.New(sqlerr.Invalid, "'%s' is not a valid name for a column", column)
		}
		insert.Columns = append(insert.Columns, syntax.Ident{Name: parts[0]})
	}
	fed := false
	once := func(ctx context.Context, width int, insert func([]vector.Value) error) error {
		if fed {
			return sqlerr.New(sqlerr.Conflict, "table %s was altered or replaced while rows were appended to it", table)
		}
		fed = true
		return feed(ctx, width, insert)
	}
	return Request{Statement: insert, feed: once}, nil
}

func (x *execution) appendTo(table *catalog.Object, listed []syntax.Ident) (*Result, error) {
	filled, err := columnIDs(table, listed)
	if err != nil {
		return nil, err
	}
	if len(listed) == 0 {
		for _, column := range table.Table.Columns {
			filled = append(filled, column.ID)
		}
	}
	rows := &fedRows{env: x.env, width: len(filled)}
	for _, column := range table.Table.Columns {
		fed := fedColumn{Column: column, field: slices.Index(filled, column.ID), casts: map[vector.Type]expr.Kernel{}}
		if fed.field < 0 {
			if fed.otherwise, err = x.defaultKernel(table, column); err != nil {
				return nil, err
			}
		}
		rows.columns = append(rows.columns, fed)
	}
	err = x.write(table, func(w *tableWriter) error {
		return x.request.feed(x.ctx, rows.width, func(values []vector.Value) error { return rows.insert(w, values) })
	})
	return newReport(rowsInserted).add(rows.count).outcome(rows.count), err
}

func (x *execution) defaultKernel(table *catalog.Object, column catalog.Column) (expr.Kernel, error) {
	value, err := x.resolver().defaultOf(table, column)
	if err != nil {
		return nil, err
	}
	if value == nil {
		value = expr.Null(column.Type)
	}
	return expr.Compile(value, nil, x.env)
}

// fedRows turns the values of a Feed into batches of a table's columns.
type fedRows struct {
	env     *expr.Env
	width   int
	columns []fedColumn
	count   int64
}

type fedColumn struct {
	catalog.Column
	// field is the column's place in a row of the feed. If it is -1, otherwise gives the values.
	field     int
	otherwise expr.Kernel
	casts     map[vector.Type]expr.Kernel
}

func (f *fedRows) insert(w *tableWriter, values []vector.Value) error {
	batch, err := f.batch(w, values)
	if err != nil {
		return f.blame(w, values, err)
	}
	f.count += int64(batch.Len())
	return w.insert(batch)
}

// blame finds the first row that fails alone.
func (f *fedRows) blame(w *tableWriter, values []vector.Value, failure error) error {
	number := f.count
	for row := range slices.Chunk(values, f.width) {
		number++
		if _, err := f.batch(w, row); err != nil {
			return fmt.Errorf("row %d: %w", number, err)
		}
	}
	return failure
}

func (f *fedRows) batch(w *tableWriter, values []vector.Value) (_ *vector.Batch, err error) {
	batch := &vector.Batch{Columns: make([]*vector.Vector, len(f.columns)), Weights: vector.Ones(len(values) / f.width)}
	for i, column := range f.columns {
		if column.field < 0 {
			batch.Columns[i], err = column.otherwise(&vector.Batch{Weights: batch.Weights})
		} else {
			batch.Columns[i], err = f.convert(column, values)
		}
		if err != nil {
			return nil, err
		}
	}
	return batch, w.checkNulls(batch)
}

// convert casts a column's values a type at a time, since each row may bring another.
func (f *fedRows) convert(column fedColumn, values []vector.Value) (*vector.Vector, error) {
	converted := vector.New(column.Type, len(values)/f.width)
	at := func(row int32) *vector.Value { return &values[int(row)*f.width+column.field] }
	var types []vector.Type
	var groups [][]int32
	for row := range int32(converted.Len()) {
		if at(row).Null {
			converted.SetNull(int(row))
			continue
		}
		group := slices.Index(types, at(row).Type)
		if group < 0 {
			group, types, groups = len(types), append(types, at(row).Type), append(groups, nil)
		}
		groups[group] = append(groups[group], row)
	}
	for group, rows := range groups {
		given := vector.New(types[group], len(rows))
		for i, row := range rows {
			given.Set(i, *at(row))
		}
		cast, err := column.cast(given, f.env)
		if err != nil {
			return nil, err
		}
		converted.Scatter(rows, cast)
	}
	return converted, nil
}

func (c fedColumn) cast(given *vector.Vector, env *expr.Env) (*vector.Vector, error) {
	if c.casts[given.Type] == nil {
		source := expr.Column{ID: 1, Name: c.Name, Type: given.Type}
		assigned, err := expr.Assign(source, c.Type, c.Name)
		if err != nil {
			return nil, err
		}
		if c.casts[given.Type], err = expr.Compile(assigned, []expr.Column{source}, env); err != nil {
			return nil, err
		}
	}
	return c.casts[given.Type](&vector.Batch{Columns: []*vector.Vector{given}, Weights: vector.Ones(given.Len())})
}
