package statement

import (
	"context"
	"slices"
	"strconv"

	"github.com/dyntab/dyntab/internal/access"
	"github.com/dyntab/dyntab/internal/load"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/stage"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/bind"
)

// metadataColumns follow the fields of a file, and only their names find them.
var metadataColumns = []bind.Column{
	{Name: "METADATA$FILENAME", Type: vector.VarcharType},
	{Name: "METADATA$FILE_ROW_NUMBER", Type: vector.IntegerType},
	{Name: "METADATA$FILE_CONTENT_KEY", Type: vector.VarcharType},
	{Name: "METADATA$FILE_LAST_MODIFIED", Type: vector.Type{Kind: vector.TimestampNTZ, Scale: 3}},
	{Name: "METADATA$START_SCAN_TIME", Type: vector.TimestampLTZType},
}

func (x *execution) withMetadata(rows *load.Rows, file stage.Info) *vector.Batch {
	columns := slices.Clip(rows.Columns)
	for i, cell := range []any{file.Path, 0, file.Tag(), file.Modified.UTC(), x.env.Now} {
		columns = append(columns, vector.Repeat(cellValue(cell, metadataColumns[i].Type), rows.Len()))
	}
	numbers := columns[len(rows.Columns)+1].Ints
	for i, place := range rows.Places {
		numbers[i] = int64(place.Number)
	}
	return &vector.Batch{Columns: columns, Weights: rows.Weights}
}

// positionalColumns returns $1 to $width of a CSV file, or the $1 that is a whole document.
func positionalColumns(fileType load.Type, width int) []load.Column {
	if fileType != load.CSV {
		return []load.Column{{Name: "$1", Type: vector.VariantType}}
	}
	columns := make([]load.Column, max(1, width))
	for i := range columns {
		columns[i] = load.Column{Name: "$" + strconv.Itoa(i+1), Type: vector.VarcharType}
	}
	return columns
}

func fileRelation(ref *syntax.Files, fields []load.Column, read producer) *bind.Relation {
	relation := &bind.Relation{Name: ref.String(), Read: read, Hidden: len(metadataColumns)}
	for _, field := range fields {
		relation.Columns = append(relation.Columns, bind.Column{Name: field.Name, Type: field.Type})
	}
	relation.Columns = append(relation.Columns, metadataColumns...)
	return relation
}

// fileScan reads files for a query.
type fileScan struct {
	x        *execution
	site     *site
	format   *load.Format
	columns  []load.Column
	matching load.Matching
}

// Files implements bind.FileCatalog. A query that Snowflake would take reads fields by position. Any other gets named columns.
func (r resolver) Files(ref *syntax.Files, star bool) (_ *bind.Relation, err error) {
	scan := &fileScan{x: r.x, matching: load.AsInferred}
	if scan.site, err = r.site(ref.Location, access.Read); err != nil {
		return nil, err
	}
	if ref.Directory {
		return r.x.directoryRelation(scan.site)
	}
	options, declared, err := r.fileOptions(scan.site, ref.Options)
	if err != nil {
		return nil, err
	}
	options.narrow(scan.site)
	if scan.format, err = options.format(declared); err != nil {
		return nil, err
	}
	staged, exact := ref.Kind != syntax.LocalPath, scan.format.IsExact()
	if ref.Positions > 0 && (staged || exact) || staged && (!star || exact && scan.format.Type() != load.CSV) {
		err = scan.byPosition(ref.Positions)
	} else {
		err = scan.infer(ref)
	}
	return fileRelation(ref, scan.columns, scan.read), err
}

func (s *fileScan) byPosition(width int) error {
	// With no file to go by, any use of $1 is better off with a VARIANT.
	fileType := s.format.Type()
	if !s.format.IsExact() && width == 1 {
		fileType = load.JSON
	}
	err := s.site.each(s.x.ctx, func(file stage.Info) error {
		return s.site.read(file.Path, func(_ *stage.Reader, input load.Input) (err error) {
			if fileType, err = s.format.TypeOf(input); err != nil {
				return err
			}
			return errEnough
		})
	})
	s.matching, s.columns = load.ByPosition, positionalColumns(fileType, width)
	return unlessEnough(err)
}

// infer reads the files whole, once for a statement however often it is planned.
func (s *fileScan) infer(ref *syntax.Files) error {
	x := s.x
	if s.columns = x.inferred[ref]; s.columns != nil {
		return nil
	}
	var inference load.Inference
	err := s.site.each(x.ctx, func(file stage.Info) error {
		return s.site.read(file.Path, func(_ *stage.Reader, input load.Input) error { return inference.Add(x.ctx, input, s.format) })
	})
	if err != nil {
		return err
	}
	if s.columns = inference.Columns(); len(s.columns) == 0 {
		return sqlerr.New(sqlerr.Data, "cannot work out the columns of '%s': it has no header, no rows and no JSON objects", ref)
	}
	if x.inferred == nil {
		x.inferred = map[*syntax.Files][]load.Column{}
	}
	x.inferred[ref] = s.columns
	return nil
}

func (s *fileScan) read(ctx context.Context, emit func(*vector.Batch) error) error {
	return s.site.each(ctx, func(listed stage.Info) error {
		return s.site.read(listed.Path, func(opened *stage.Reader, input load.Input) error {
			file, err := load.Open(ctx, input, s.format, s.columns, s.matching)
			if err != nil {
				return err
			}
			return file.Read(ctx, s.x.instance.library, s.x.env, func(rows *load.Rows) error {
				if len(rows.Faults) > 0 {
					return rows.Faults[0].Err
				}
				if rows.Len() == 0 {
					return nil
				}
				rows.Batch = s.widen(rows.Batch, file.Targets())
				return emit(s.x.withMetadata(rows, opened.Info))
			})
		})
	})
}

// widen adds NULLs for the columns that only other files have.
func (s *fileScan) widen(batch *vector.Batch, targets []int) *vector.Batch {
	wide := &vector.Batch{Columns: make([]*vector.Vector, len(s.columns)), Weights: batch.Weights}
	for i, target := range targets {
		wide.Columns[target] = batch.Columns[i]
	}
	for i, column := range s.columns {
		if wide.Columns[i] == nil {
			wide.Columns[i] = vector.Repeat(vector.NullValue(column.Type), batch.Len())
		}
	}
	return wide
}
