package statement

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dyntab/dyntab/internal/expr/datetime"
	"github.com/dyntab/dyntab/internal/statement/metadata"
	"github.com/dyntab/dyntab/internal/variant"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/bind"
)

// report is a small table that a statement makes by hand, rather than by a plan.
type report struct {
	columns []Column
	rows    *vector.Batch
}

var headingTypes = map[string]vector.Type{
	" NUMBER":    vector.IntegerType,
	" FLOAT":     vector.FloatType,
	" OBJECT":    vector.ObjectType,
	" ARRAY":     vector.ArrayType,
	" BOOLEAN":   vector.BooleanType,
	" TIMESTAMP": {Kind: vector.TimestampLTZ, Scale: 3},
}

// newReport starts a report. A heading is the name of a text column, or a name
// followed by NUMBER, FLOAT, BOOLEAN, TIMESTAMP, OBJECT or ARRAY.
func newReport(headings ...string) *report {
	r := &report{}
	var types []vector.Type
	for _, heading := range headings {
		column := Column{Name: heading, Type: vector.VarcharType}
		if space := strings.LastIndex(heading, " "); space >= 0 {
			if t, typed := headingTypes[heading[space:]]; typed {
				column = Column{Name: heading[:space], Type: t}
			}
		}
		r.columns, types = append(r.columns, column), append(types, column.Type)
	}
	r.rows = vector.NewBatch(types)
	return r
}

// reportOf is newReport for a long list of headings, with commas between them.
func reportOf(headings string) *report {
	list := strings.Split(headings, ",")
	for i := range list {
		list[i] = strings.TrimSpace(list[i])
	}
	return newReport(list...)
}

// add appends a row. Nil and the zero time are NULL, and in a text column anything else is printed.
func (r *report) add(cells ...any) *report {
	values := make([]vector.Value, len(cells))
	for i, cell := range cells {
		values[i] = cellValue(cell, r.columns[i].Type)
	}
	r.rows.AppendRow(1, values...)
	return r
}

// addRecord appends a row. Columns that the record lacks are NULL.
func (r *report) addRecord(row metadata.Record) {
	cells := make([]any, len(r.columns))
	for i, column := range r.columns {
		cells[i] = row[strings.ToLower(column.Name)]
	}
	r.add(cells...)
}

func cellValue(cell any, t vector.Type) vector.Value {
	if cell == nil || cell == (time.Time{}) {
		return vector.NullValue(t)
	}
	if t.Kind == vector.Varchar {
		return vector.VarcharValue(fmt.Sprint(cell))
	}
	if t.Kind.IsSemiStructured() {
		return semiStructuredValue(cell, t)
	}
	switch cell := cell.(type) {
	case float64:
		return vector.FloatValue(cell)
	case bool:
		return vector.BooleanValue(cell)
	case int:
		return vector.IntValue(t, int64(cell))
	case int64:
		return vector.IntValue(t, cell)
	case time.Time:
		return vector.Value{Type: t, Int: datetime.FromTime(t.Kind, cell.Truncate(time.Millisecond))}
	default:
		panic(fmt.Sprintf("a report cannot show a %T as %s", cell, t))
	}
}

// semiStructuredValue converts maps and slices by way of JSON.
func semiStructuredValue(cell any, t vector.Type) vector.Value {
	text, errText := json.Marshal(cell)
	value, errValue := variant.Parse(string(text))
	if err := errors.Join(errText, errValue); err != nil {
		panic(fmt.Sprintf("a report cannot show a %T as %s: %v", cell, t, err))
	}
	return vector.Value{Type: t, Str: string(value)}
}

// result returns the report as the rows of a query.
func (r *report) result() *Result {
	done := r.rows.Len() == 0
	next := func() (*vector.Batch, error) {
		if done {
			return nil, io.EOF
		}
		done = true
		return r.rows, nil
	}
	return &Result{Columns: r.columns, IsQuery: true, next: next, whole: r.rows}
}

// outcome returns the report as an account of what a statement did.
func (r *report) outcome(rowsAffected int64) *Result {
	result := r.result()
	result.IsQuery, result.RowsAffected = false, rowsAffected
	return result
}

// status returns the one-line result of DDL.
func status(format string, args ...any) *Result {
	return newReport("status").add(fmt.Sprintf(format, args...)).outcome(0)
}

func succeeded() *Result { return status("Statement executed successfully.") }

// fixedRelation lets a query read rows that are already in memory.
func fixedRelation(name string, columns []Column, batches ...*vector.Batch) *bind.Relation {
	relation := &bind.Relation{Name: name}
	for _, column := range columns {
		relation.Columns = append(relation.Columns, bind.Column{Name: column.Name, Type: column.Type})
	}
	relation.Read = func(_ context.Context, emit func(*vector.Batch) error) error {
		for _, batch := range batches {
			if batch.Len() == 0 {
				continue
			}
			if err := emit(batch); err != nil {
				return err
			}
		}
		return nil
	}
	return relation
}

// either returns one of two spellings of a flag.
func either(flag bool, yes, no string) string {
	if flag {
		return yes
	}
	return no
}
