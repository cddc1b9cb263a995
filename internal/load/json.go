package load

import (
	"context"
	"slices"
	"strings"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/variant"
	"github.com/dyntab/dyntab/internal/vector"
)

// takesDocuments reports whether each document or Parquet row fills one column, as opposed to one for each of its keys.
func (f *File) takesDocuments(hasKey func() bool) (bool, error) {
	switch {
	case f.matching != ToTable:
		return f.matching == ByPosition, nil
	case f.format.matchByName != "NONE":
		return false, nil
	case f.format.detect:
		return len(f.columns) == 1 && f.columns[0].Type.Kind.IsSemiStructured() && !hasKey(), nil
	case len(f.columns) == 1 && f.columns[0].Type.Kind.IsSemiStructured():
		return true, nil
	default:
		return false, sqlerr.New(sqlerr.Invalid, "%s file format can produce one and only one column, of type VARIANT, OBJECT or ARRAY; "+
			"set MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE, or copy from a SELECT", f.format.fileType)
	}
}

// wholeDocument is the position of the field that is a whole document.
const wholeDocument = -1

func (f *File) openJSON(ctx context.Context) error {
	if _, err := f.sample(); err != nil {
		return err
	}
	f.pieces = f.jsonPieces
	// With one column, a key of the same name is more likely chance than intent.
	whole, err := f.takesDocuments(func() bool { return false })
	if whole || err != nil {
		f.fill(0, wholeDocument, vector.VariantType)
		return err
	}
	unnamed, err := f.defaultsNeverNamed(ctx)
	for i, column := range f.columns {
		switch {
		case unnamed[i]:
		case column.Type.Kind.IsSemiStructured():
			f.fill(i, i, vector.VariantType)
		default:
			f.fill(i, i, vector.VarcharType)
		}
	}
	return err
}

// documents returns a reading of the same file as whole documents.
func (f *File) documents() *File {
	whole := &File{input: f.input, format: f.format, undecided: f.undecided}
	whole.fill(0, wholeDocument, vector.VariantType)
	whole.pieces = whole.jsonPieces
	return whole
}

// defaultsNeverNamed finds the columns that have a default and are in no document, and so keep it.
func (f *File) defaultsNeverNamed(ctx context.Context) (map[int]bool, error) {
	unnamed, keys := map[int]bool{}, keyCache{}
	for i, column := range f.columns {
		if column.HasDefault {
			unnamed[i] = true
		}
	}
	if len(unnamed) == 0 {
		return nil, nil
	}
	return unnamed, f.documents().split(ctx, func(c *chunk) bool {
		for _, document := range c.columns[0].Strings {
			for key := range variant.Value(document).Fields() {
				delete(unnamed, keys.columnNamed(f, key))
			}
		}
		return len(unnamed) > 0
	})
}

type keyCache map[string]int

func (k keyCache) columnNamed(f *File, key string) int {
	const maxKeys = 1 << 14
	column, known := k[key]
	if !known {
		if column = f.columnNamed(key); len(k) < maxKeys {
			k[strings.Clone(key)] = column
		}
	}
	return column
}

func (f *File) jsonPieces(ctx context.Context, yield func(piece) bool) error {
	finder := documentFinder{strip: f.format.stripOuterArray || f.format.detect && !f.format.given["STRIP_OUTER_ARRAY"]}
	err := f.cutText(ctx, func(text string, line int, atEOF bool) (taken, lines int, more bool) {
		found, taken, lines := finder.find(text, line, atEOF)
		finder.stopped = len(found) > 0 && !yield(func() (chunks []*chunk) {
			for some := range slices.Chunk(found, vector.BatchSize) {
				chunks = append(chunks, f.parseDocuments(some))
			}
			return chunks
		})
		return taken, lines, !finder.stopped
	})
	if err == nil && finder.inArray && !finder.stopped {
		return sqlerr.New(sqlerr.Data, "error parsing JSON: the outer array is never closed")
	}
	return err
}

func (f *File) parseDocuments(documents []document) *chunk {
	c, keys := f.newChunk(), keyCache{}
	parser := variant.Parser{AllowDuplicates: f.format.allowDuplicates}
	fields := make([]variant.Value, len(f.columns))
	for _, d := range documents {
		text, err := f.repairText(d.text)
		var value variant.Value
		if err == nil {
			value, err = parser.Parse(text)
		}
		if f.format.stripNulls {
			value = withoutNulls(value)
		}
		switch {
		case err != nil:
		case slices.Contains(f.positions, wholeDocument):
			c.columns[0].Set(len(c.places), vector.Value{Null: value == variant.Absent, Str: string(value)})
		default:
			if err = f.matchKeys(value, keys, fields); err == nil {
				f.addFields(c, fields)
			}
		}
		if err != nil {
			c.faults = append(c.faults, f.Fault(c.place(d.line), err))
		} else {
			c.places = append(c.places, c.place(d.line))
		}
	}
	return c.trim()
}

// matchKeys puts the values of an object at the positions of their columns.
func (f *File) matchKeys(object variant.Value, keys keyCache, fields []variant.Value) error {
	if object.Kind() != variant.KindObject {
		return sqlerr.New(sqlerr.Data, "the document is not an object, so it cannot be matched to columns by name "+
			"(for an array of objects, set STRIP_OUTER_ARRAY = TRUE): '%s'", abbreviate(object.JSON()))
	}
	clear(fields)
	matched := object.Len() == 0 || f.format.matchByName != "NONE"
	for key, value := range object.Fields() {
		column := keys.columnNamed(f, key)
		if column < 0 {
			continue
		}
		if fields[column] != variant.Absent {
			return sqlerr.New(sqlerr.Data, "two keys of the document name column %s", f.columns[column].Name)
		}
		fields[column], matched = value, true
	}
	if !matched {
		return sqlerr.New(sqlerr.Data, "the document names none of the table's columns: '%s'", abbreviate(object.JSON()))
	}
	return nil
}

func (f *File) addFields(c *chunk, fields []variant.Value) {
	for i, target := range f.targets {
		value := fields[target]
		text, isNull := string(value), value == variant.Absent || value == variant.Null
		if !isNull && f.sources[i].Kind == vector.Varchar {
			if text = value.Unquoted(); f.format.trimSpace {
				text = strings.TrimSpace(text)
			}
			isNull = f.format.given["NULL_IF"] && slices.Contains(f.format.nullIf, text)
		}
		if c.columns[i].Strings[len(c.places)] = text; isNull {
			c.setNull(i)
		}
	}
}

// withoutNulls drops the keys whose value is null, and leaves holes for the null elements of arrays.
func withoutNulls(value variant.Value) variant.Value {
	switch value.Kind() {
	case variant.KindNull:
		return variant.Absent
	case variant.KindArray:
		var elements []variant.Value
		for _, element := range value.Elements() {
			elements = append(elements, withoutNulls(element))
		}
		return variant.Array(elements...)
	case variant.KindObject:
		fields := map[string]variant.Value{}
		for key, field := range value.Fields() {
			fields[key] = withoutNulls(field)
		}
		return variant.ObjectOf(fields)
	default:
		return value
	}
}
