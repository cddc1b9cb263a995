package load

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

func (f *File) openCSV() error {
	f.pieces, f.width = f.csvPieces, len(f.columns)
	for i := range f.columns {
		f.fill(i, i, vector.VarcharType)
	}
	sample, err := f.sample()
	if err != nil {
		return err
	}
	switch {
	case f.matching != ToTable:
		return f.matchWithoutTable(sample)
	case f.format.detect:
		err = f.detect(sample)
	case f.format.parseHeader != (f.format.matchByName != "NONE"):
		err = sqlerr.New(sqlerr.Invalid, "for CSV, MATCH_BY_COLUMN_NAME and PARSE_HEADER = TRUE must be used together")
	}
	if records := scanSample(sample, &f.format); err == nil && f.format.parseHeader && f.headerLine == 0 && len(records) > 0 {
		_, err = f.matchHeader(records[0])
	}
	return err
}

// sample returns the start of the file's text.
func (f *File) sample() (string, error) {
	text, err := openSource(f.input, &f.format, nil)
	if err != nil {
		return "", err
	}
	defer text.close()
	f.undecided = text.undecided
	sample, err := text.sample()
	return string(sample), err
}

func (f *File) csvPieces(ctx context.Context, yield func(piece) bool) error {
	toSkip := f.format.skipHeader
	return f.cutText(ctx, func(text string, line int, atEOF bool) (taken, lines int, more bool) {
		s := newScanner(text, atEOF, line, &f.format)
		if toSkip > 0 {
			toSkip -= s.skipLines(toSkip)
			return len(text) - len(s.text), s.nextLine - line, true
		}
		taken, lines = s.wholeRecords()
		return taken, lines, taken == 0 || yield(func() []*chunk { return f.splitRecords(text[:taken], line) })
	})
}

// spareFields holds the slices of fields that have been converted to something other than text.
var spareFields = sync.Pool{New: func() any { return new([vector.BatchSize]string) }}

func (f *File) newChunk() *chunk {
	c := &chunk{columns: make([]*vector.Vector, len(f.targets)), places: make([]Place, 0, vector.BatchSize)}
	for i := range c.columns {
		c.columns[i] = &vector.Vector{Type: f.sources[i], Strings: spareFields.Get().(*[vector.BatchSize]string)[:]}
	}
	return c
}

func (c *chunk) setNull(column int) {
	c.columns[column].Strings[len(c.places)] = ""
	c.columns[column].SetNull(len(c.places))
}

// trim cuts the columns of a chunk from newChunk down to its records.
func (c *chunk) trim() *chunk {
	for _, column := range c.columns {
		if column.Strings = column.Strings[:len(c.places)]; column.Nulls != nil {
			column.Nulls = column.Nulls[:len(c.places)]
		}
	}
	return c
}

// recycle frees fields that nothing refers to any more.
func recycle(fields *vector.Vector) {
	if cap(fields.Strings) == vector.BatchSize {
		clear(fields.Strings)
		spareFields.Put((*[vector.BatchSize]string)(fields.Strings[:vector.BatchSize]))
	}
}

// splitRecords splits text that ends where a record does.
func (f *File) splitRecords(text string, line int) (chunks []*chunk) {
	for s := newScanner(text, true, line, &f.format); s.text != ""; {
		c := f.newChunk()
		for s.text != "" && len(c.places)+len(c.faults) < vector.BatchSize {
			err := s.next()
			if s.line <= f.headerLine || errors.Is(err, io.EOF) || err == nil && f.isBlank(s) {
				continue
			}
			if err == nil {
				err = f.addRecord(c, s)
			}
			if err != nil {
				c.faults = append(c.faults, f.Fault(c.place(s.line), err))
			}
		}
		chunks = append(chunks, c.trim())
	}
	return chunks
}

func (f *File) isBlank(s *scanner) bool {
	first := s.fields[0]
	if !f.format.skipBlankLines || strings.TrimSpace(first.text) != "" {
		return false
	}
	if len(s.fields) == 1 {
		return !first.quoted && (f.format.detect || first.text == "")
	}
	return f.format.detect && filled(s.fields) == 0
}

func (f *File) addRecord(c *chunk, s *scanner) error {
	fits := len(s.fields) == f.width || f.format.detect && fitsWidth(s.fields, f.width)
	if f.format.checkFieldCount && !fits {
		return sqlerr.New(sqlerr.Data, "the number of columns in the file (%d) does not match the %d expected: '%s'",
			len(s.fields), f.width, abbreviate(strings.TrimRight(s.raw, "\r\n")))
	}
	if err := f.checkRepeatsHeader(s.fields); err != nil {
		return err
	}
	row := len(c.places)
	for i, position := range f.positions {
		if position >= len(s.fields) || f.isNull(s.fields[position]) {
			c.setNull(i)
		} else {
			c.columns[i].Strings[row] = s.fields[position].text
		}
	}
	c.places = append(c.places, c.place(s.line))
	return nil
}

func (f *File) isNull(field field) bool {
	if field.text == "" && f.format.emptyAsNull && (!field.quoted || f.quotedEmptyIsNull) {
		return true
	}
	if !slices.Contains(f.format.nullIf, field.text) {
		return false
	}
	// Left to detection, quotes make \N text, as they do an empty field.
	return !field.quoted || !f.format.detect || f.quotedEmptyIsNull || f.format.given["NULL_IF"]
}
