package load

import (
	"context"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"github.com/dyntab/dyntab/internal/load/parquet"
	"github.com/dyntab/dyntab/internal/progress"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/variant"
	"github.com/dyntab/dyntab/internal/vector"
)

func (f *File) openParquet() error {
	reader, err := parquet.Open(f.input.Data, f.input.Size)
	if err != nil {
		return err
	}
	whole, err := f.takesDocuments(func() bool {
		return slices.ContainsFunc(reader.Columns, func(c parquet.Column) bool { return f.columnNamed(c.Name) >= 0 })
	})
	if err != nil {
		return err
	}
	var fields []int
	for position, field := range reader.Columns {
		switch target := f.columnNamed(field.Name); {
		case whole:
		case target < 0:
			continue
		case slices.Contains(f.targets, target):
			return sqlerr.New(sqlerr.Data, "two columns of the file name column %s", f.columns[target].Name)
		case field.Type.Kind == vector.Binary && f.columns[target].Type.Kind == vector.Varchar:
			f.fill(target, position, vector.VarcharType)
		default:
			f.fill(target, position, field.Type)
		}
		fields = append(fields, position)
	}
	if whole {
		f.fill(0, wholeDocument, vector.VariantType)
	} else if len(fields) == 0 && f.format.matchByName == "NONE" {
		return sqlerr.New(sqlerr.Data, "the file names none of the table's columns")
	}
	f.pieces = func(ctx context.Context, yield func(piece) bool) error {
		return f.parquetPieces(ctx, fields, whole, yield)
	}
	return nil
}

// parquetPieces opens the file anew, since a survey may read it beside the load.
func (f *File) parquetPieces(ctx context.Context, fields []int, whole bool, yield func(piece) bool) error {
	reader, err := parquet.Open(f.input.Data, f.input.Size)
	if err != nil {
		return err
	}
	task := progress.Start(ctx, "loading "+filepath.Base(f.input.Name), progress.Rows, reader.Rows())
	read := 0
	return reader.Read(fields, func(columns []*vector.Vector, rows int) bool {
		first := read + 1
		read += rows
		task.Add(rows)
		return yield(func() []*chunk {
			if whole {
				return []*chunk{f.objectsOf(reader.Columns, columns, first, rows)}
			}
			c := &chunk{places: make([]Place, 0, rows)}
			for i, column := range columns {
				c.columns = append(c.columns, column.As(f.sources[i]))
			}
			for row := range rows {
				c.places = append(c.places, c.place(first+row))
			}
			return []*chunk{c}
		})
	})
}

// objectsOf turns rows into objects. As in Snowflake, a NULL leaves its key out.
func (f *File) objectsOf(names []parquet.Column, columns []*vector.Vector, first, rows int) *chunk {
	c, fields := f.newChunk(), make([]variant.Field, len(columns))
	for row := range rows {
		for i, column := range columns {
			fields[i] = variant.Field{Key: names[i].Name, Value: variant.FromVector(column, row)}
			if value := fields[i].Value; value.Kind() == variant.KindBinary && f.format.binaryAsText && utf8.ValidString(value.Text()) {
				fields[i].Value = variant.String(value.Text())
			}
		}
		if object, err := variant.Object(fields...); err != nil {
			c.faults = append(c.faults, f.Fault(c.place(first+row), err))
		} else {
			c.columns[0].Strings[len(c.places)] = string(object)
			c.places = append(c.places, c.place(first+row))
		}
	}
	return c.trim()
}
