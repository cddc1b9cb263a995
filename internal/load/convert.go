package load

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

// converter turns chunks into batches. It is safe for concurrent use.
type converter struct {
	file    *File
	columns []columnConverter
}

type columnConverter struct {
	Column
	// isText says that the fields are text. Others have a type of their own, and are only cast.
	isText bool
	// respell, which may be nil, rewrites a field as parse expects it.
	respell func(text string) (string, error)
	// lenient ignores the space around a field, and reads a blank one or the word NULL as NULL.
	lenient bool
	parse   expr.Kernel
	// plain, which may be nil, is tried before all that.
	plain plainReader
}

func (f *File) newConverter(ctx context.Context, library *expr.Library, env *expr.Env) (*converter, error) {
	c := &converter{file: f}
	for i, target := range f.targets {
		column, field := columnConverter{Column: f.columns[target]}, expr.Column{Type: f.sources[i]}
		parsed, err := expr.Cast(field, column.Type)
		if field.Type.Kind == vector.Varchar {
			column.isText, column.lenient = true, f.format.detect && column.Type.Kind != vector.Varchar
			column.respell, column.plain = f.respeller(ctx, i), f.format.plainReaderOf(column.Type)
			parsed, err = f.format.parser(library, field, column.Type)
		}
		if err == nil {
			column.parse, err = expr.Compile(parsed, []expr.Column{field}, env)
		}
		if err != nil {
			return nil, sqlerr.Explain(err, "column "+column.Name)
		}
		c.columns = append(c.columns, column)
	}
	return c, nil
}

// parser returns the expression that reads text as a value of type t.
func (f *Format) parser(library *expr.Library, text expr.Expr, t vector.Type) (parsed expr.Expr, err error) {
	switch layout := f.layoutOf(t.Kind); {
	case t.Kind.IsSemiStructured():
		parsed, err = library.Call("PARSE_JSON", text)
	case t.Kind == vector.Binary:
		parsed, err = library.Call("TO_BINARY", text, expr.Text(f.binaryFormat))
	case t.Kind == vector.Varchar && f.truncate:
		parsed, err = library.Call("LEFT", text, expr.Int(int64(t.Length)))
	case layout != "":
		parsed, err = library.Call("TO_"+t.Kind.String(), text, expr.Text(layout))
	default:
		parsed = text
	}
	if err != nil {
		return nil, err
	}
	return expr.Cast(parsed, t)
}

// layoutOf returns the format that was given for dates, times or timestamps, or "".
func (f *Format) layoutOf(kind vector.Kind) string {
	switch {
	case kind == vector.Date:
		return f.dateFormat
	case kind == vector.Time:
		return f.timeFormat
	case kind.IsTimestamp():
		return f.timestampFormat
	default:
		return ""
	}
}

// respeller returns the respell function of the file's i-th target.
func (f *File) respeller(ctx context.Context, i int) func(string) (string, error) {
	kind := f.columns[f.targets[i]].Type.Kind
	switch {
	case isNumeric(kind) && f.format.fileType == CSV && (f.format.detect || f.format.decimalSeparator != ""):
		return f.numberRespeller(ctx, i)
	case kind == vector.Varchar || kind.IsSemiStructured():
		return f.repairText
	case !f.format.detect || f.format.layoutOf(kind) != "":
		return nil
	case hasDate(kind):
		return f.dateRespeller(ctx, i)
	case kind == vector.Time:
		return func(text string) (string, error) { return respellClock(text), nil }
	default:
		return nil
	}
}

func (f *File) repairText(text string) (string, error) {
	switch {
	case utf8.ValidString(text):
		return text, nil
	case f.undecided:
		return charmap.Windows1252.NewDecoder().String(text)
	case f.format.replaceInvalid:
		return strings.ToValidUTF8(text, string(utf8.RuneError)), nil
	default:
		return "", sqlerr.New(sqlerr.Data, "invalid UTF-8; set ENCODING, or REPLACE_INVALID_CHARACTERS = TRUE")
	}
}

func (c *converter) convert(records *chunk) *Rows {
	rows := &Rows{Batch: &vector.Batch{Weights: vector.Ones(len(records.places))}, Places: records.places, Faults: records.faults}
	bad := map[int]Fault{}
	for i := range c.columns {
		fields := records.columns[i]
		values, err := c.columns[i].convert(fields)
		if err != nil {
			values = c.salvage(&c.columns[i], fields, records.places, bad)
		}
		if rows.Columns = append(rows.Columns, values); values.Strings == nil {
			recycle(fields)
		}
	}
	if len(bad) == 0 {
		return rows
	}
	var good []int32
	rows.Places = nil
	for row, place := range records.places {
		if fault, is := bad[row]; is {
			rows.AddFault(fault)
		} else {
			good, rows.Places = append(good, int32(row)), append(rows.Places, place)
		}
	}
	rows.Batch = rows.Gather(good)
	return rows
}

// salvage converts the fields that it can, and notes the first fault of each row that has one.
func (c *converter) salvage(column *columnConverter, fields *vector.Vector, places []Place, bad map[int]Fault) *vector.Vector {
	values := vector.New(column.Type, 0)
	_ = Sift(0, fields.Len(), func(start, end int) error { // Nothing here ends it early.
		some, err := column.convert(fields.Slice(start, end))
		if err == nil {
			values.AppendVector(some)
		}
		return err
	}, func(row int, err error) error {
		values.Append(vector.NullValue(column.Type))
		if _, known := bad[row]; known || row >= len(places) {
			return nil
		}
		if places[row].Line == 1 && c.file.format.fileType == CSV {
			err = fmt.Errorf("%w; if this line is a header, set SKIP_HEADER = 1", err)
		}
		value := ""
		if !fields.IsNull(row) {
			value = expr.Display(fields.Value(row), nil)
		}
		bad[row] = c.file.fieldFault(places[row], column.Name, value, err)
		return nil
	})
	return values
}

func (c *columnConverter) convert(fields *vector.Vector) (values *vector.Vector, err error) {
	if c.plain != nil {
		values = c.plain(fields)
	}
	if values == nil {
		if values, err = c.convertAny(fields); err != nil {
			return nil, err
		}
	}
	if c.NotNull && slices.Contains(values.Nulls, true) {
		return nil, sqlerr.New(sqlerr.Data, "NULL result in a non-nullable column")
	}
	return values, nil
}

// convertAny takes every spelling that the format allows.
func (c *columnConverter) convertAny(fields *vector.Vector) (*vector.Vector, error) {
	if !c.isText {
		return c.parse(&vector.Batch{Columns: []*vector.Vector{fields}, Weights: vector.Ones(fields.Len())})
	}
	prepared, err := c.prepare(fields)
	if err != nil {
		return nil, err
	}
	values, err := c.parse(&vector.Batch{Columns: []*vector.Vector{prepared}, Weights: vector.Ones(fields.Len())})
	if err == nil && c.Type.Kind == vector.Varchar {
		detach(values.Strings)
	}
	return values, err
}

// prepare returns the fields as the parser expects them. It leaves the originals for error messages.
func (c *columnConverter) prepare(fields *vector.Vector) (*vector.Vector, error) {
	prepared := fields
	for i, original := range fields.Strings {
		if fields.IsNull(i) {
			continue
		}
		text, isNull := original, false
		if c.lenient {
			text = strings.TrimSpace(text)
			isNull = text == "" || len(text) == 4 && strings.EqualFold(text, "NULL") && !c.Type.Kind.IsSemiStructured()
		}
		if !isNull && c.respell != nil {
			var err error
			if text, err = c.respell(text); err != nil {
				return nil, err
			}
		}
		if !isNull && text == original {
			continue
		}
		if prepared == fields {
			prepared = vector.New(fields.Type, 0)
			prepared.AppendVector(fields)
		}
		prepared.Set(i, vector.Value{Null: isNull, Str: text})
	}
	return prepared, nil
}
