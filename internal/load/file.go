package load

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

// Column is a column that a file may fill.
type Column struct {
	Name    string
	Type    vector.Type
	NotNull bool
	// HasDefault says that it is no surprise if the file lacks the column.
	HasDefault bool
}

// File is a file whose format is settled, ready to be read. It holds nothing open.
type File struct {
	path    string
	format  Format
	columns []Column

	// Records start after headerLine, which is 0 without a header, and have width fields.
	headerLine, width int
	// The field at positions[i] fills columns[targets[i]].
	positions, targets []int
	quotedEmptyIsNull  bool
	// undecided is that of the file's source.
	undecided bool
}

// Open looks at the start of a file, and works out how its fields fill the columns.
func Open(path string, format *Format, columns []Column) (*File, error) {
	if err := format.check(); err != nil {
		return nil, err
	}
	f := &File{path: path, format: *format, columns: columns, width: len(columns)}
	for i := range columns {
		f.positions, f.targets = append(f.positions, i), append(f.targets, i)
	}
	if err := f.inspect(); err != nil {
		return nil, f.locate(err, "")
	}
	return f, nil
}

func (f *File) inspect() error {
	text, err := openSource(f.path, &f.format, nil)
	if err != nil {
		return err
	}
	defer text.close()
	f.undecided = text.undecided
	sample, err := text.sample()
	if err != nil {
		return err
	}
	if f.format.detect {
		if err := f.detect(string(sample)); err != nil {
			return err
		}
	}
	if records := scanSample(string(sample), &f.format); f.format.parseHeader && f.headerLine == 0 && len(records) > 0 {
		_, err = f.matchHeader(records[0])
	}
	return err
}

// Targets returns the positions of the columns that the file fills, in the order in which batches hold them.
func (f *File) Targets() []int { return f.targets }

// locate says where in the file err arose.
func (f *File) locate(err error, place string, args ...any) error {
	kind := sqlerr.Data
	if known, ok := errors.AsType[*sqlerr.Error](err); ok {
		kind = known.Kind
	}
	return sqlerr.New(kind, "file '%s'%s: %w", f.path, fmt.Sprintf(place, args...), err)
}

// Read converts the file's rows and passes them to emit, in order and on the
// caller's goroutine. An error about a row is about the first bad one.
func (f *File) Read(ctx context.Context, library *expr.Library, env *expr.Env, emit func(*vector.Batch) error) error {
	ctx, cancel := context.WithCancel(ctx)
	var group errgroup.Group
	defer func() {
		cancel()
		_ = group.Wait() // Errors travel in the outcomes.
	}()
	converter, err := f.newConverter(ctx, library, env)
	if err != nil {
		return err
	}
	// Each chunk's goroutine is started once its place in this queue is taken, which bounds both.
	queue := make(chan chan outcome, runtime.GOMAXPROCS(0))
	group.Go(func() error {
		defer close(queue)
		f.produce(ctx, &group, converter, queue)
		return nil
	})
	for pending := range queue {
		result := <-pending
		if result.err != nil {
			return result.err
		}
		if err := emit(result.batch); err != nil {
			return err
		}
	}
	return ctx.Err()
}

type outcome struct {
	batch *vector.Batch
	err   error
}

func (f *File) produce(ctx context.Context, group *errgroup.Group, converter *converter, queue chan<- chan outcome) {
	start := func(work func() (*vector.Batch, error)) bool {
		pending := make(chan outcome, 1)
		select {
		case <-ctx.Done():
			return false
		case queue <- pending:
		}
		group.Go(func() error {
			var result outcome
			defer func() { pending <- result }()
			defer sqlerr.Recover(&result.err)
			result.batch, result.err = work()
			return nil
		})
		return true
	}
	err := f.split(ctx, func(c *chunk) bool {
		return start(func() (*vector.Batch, error) { return converter.convert(c) })
	})
	if err != nil {
		start(func() (*vector.Batch, error) { return nil, err })
	}
}

// chunk is some records, cut down to the fields that fill a column.
type chunk struct {
	// columns has a text vector for each of the file's targets.
	columns []*vector.Vector
	lines   []int
	size    int
}

// chunkSize ends a chunk of wide records before it has vector.BatchSize of them.
const chunkSize = 2 << 20

// split passes the file's records to yield until it returns false.
func (f *File) split(ctx context.Context, yield func(*chunk) bool) (err error) {
	defer sqlerr.Recover(&err)
	text, err := openSource(f.path, &f.format, startLoading(ctx, f.path))
	if err != nil {
		return f.locate(err, "")
	}
	defer text.close()
	s := newScanner(text, &f.format)
	var ending error
	for err = s.skipLines(f.format.skipHeader); err == nil; {
		var c *chunk
		if c, err = f.fillChunk(s); len(c.lines) > 0 {
			ending = f.checkLastRecord(c)
		}
		if len(c.lines) > 0 && !yield(c) || ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if errors.Is(err, io.EOF) {
		return ending
	}
	return f.locate(err, ", line %d", s.line)
}

// fillChunk returns the next records, and the error, if any, that follows them.
func (f *File) fillChunk(s *scanner) (c *chunk, err error) {
	c = &chunk{columns: make([]*vector.Vector, len(f.targets)), lines: make([]int, 0, vector.BatchSize)}
	for i := range c.columns {
		c.columns[i] = vector.New(vector.VarcharType, vector.BatchSize)
	}
	for err == nil && len(c.lines) < vector.BatchSize && c.size < chunkSize {
		if err = s.next(); err == nil && s.line > f.headerLine && !f.isBlank(s) {
			err = f.addRecord(c, s)
		}
		c.size += len(s.raw)
	}
	for i, column := range c.columns {
		c.columns[i] = column.Slice(0, len(c.lines))
	}
	return c, err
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
	for i, position := range f.positions {
		if position >= len(s.fields) || f.isNull(s.fields[position]) {
			c.columns[i].SetNull(len(c.lines))
		} else {
			c.columns[i].Strings[len(c.lines)] = s.fields[position].text
		}
	}
	c.lines = append(c.lines, s.line)
	return nil
}

func (f *File) isNull(field field) bool {
	if field.text == "" && f.format.emptyAsNull && (!field.quoted || f.quotedEmptyIsNull) {
		return true
	}
	return slices.Contains(f.format.nullIf, field.text)
}
