package engine

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/dyntab/dyntab/engine/internal/wire"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/statement"
	"github.com/dyntab/dyntab/internal/vector"
)

// Column describes a column of Rows.
type Column struct {
	Name string
	// Type is the name of the SQL type, with no size: NUMBER, FLOAT, VARCHAR, BINARY, BOOLEAN,
	// DATE, TIME, TIMESTAMP_NTZ, TIMESTAMP_LTZ, TIMESTAMP_TZ, VARIANT, OBJECT, ARRAY, or NULL for a bare NULL.
	Type string
	// Precision is the digits of a NUMBER, and Scale the fraction digits of a NUMBER, TIME or timestamp.
	Precision, Scale int
	// Length is the most characters of a VARCHAR, or bytes of a BINARY.
	Length int
}

// source is a running statement.
type source struct {
	columns  []statement.Column
	isQuery  bool
	affected int64
	answer   *wire.Answer                  // of a statement of MySQL's
	next     func() (*vector.Batch, error) // io.EOF after the last
	close    func(*sql.Context) error
}

// Rows is a cursor on the result of a statement. It starts before the first row.
// Reading it to its end, or calling Close, frees the statement's snapshot.
type Rows struct {
	// mu is the lock of the connection, whose process list has the statement. The rows of a job have a lock of their own, and no list.
	mu        *sync.Mutex
	processes sql.ProcessList
	ctx       *sql.Context
	cancel    context.CancelFunc
	source    source
	zone      *time.Location

	batch *vector.Batch
	row   int

	// Guarded by mu.
	ahead    []*vector.Batch // what readAhead has read
	finished bool
	err      error
}

// Columns describes the columns, in order.
func (r *Rows) Columns() []Column { return describe(r.source.columns) }

func describe(typed []statement.Column) []Column {
	columns := make([]Column, len(typed))
	for i, column := range typed {
		t := column.Type
		columns[i] = Column{
			Name: column.Name, Type: t.Kind.String(),
			Precision: int(t.Precision), Scale: int(t.Scale), Length: int(t.Length),
		}
	}
	return columns
}

// Next moves to the next row and reports whether there is one. After false, check Err.
func (r *Rows) Next() bool {
	if r.batch != nil && r.row+1 < r.batch.Len() {
		r.row++
		return true
	}
	return r.fetch()
}

// Err returns the error that ended the rows early, if any did.
func (r *Rows) Err() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.err
}

// Close stops the query if it is still running, and returns what Err does. It may be called again.
func (r *Rows) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.batch, r.ahead = nil, nil
	r.finish(nil)
	return r.err
}

// IsNull reports whether a column of the current row is NULL. Columns count from 0.
func (r *Rows) IsNull(column int) bool { return r.batch.Columns[column].IsNull(r.row) }

// Value returns a column of the current row:
//
//	NULL                     nil
//	BOOLEAN                  bool
//	NUMBER                   int64 if its scale is 0 and it fits, and else Decimal
//	FLOAT                    float64
//	VARCHAR                  string
//	BINARY                   []byte
//	DATE, TIME, timestamps   time.Time, in UTC if the type has no zone; a TIME falls on 1970-01-01
//	VARIANT, OBJECT, ARRAY   json.RawMessage
func (r *Rows) Value(column int) any {
	return goValue(r.batch.Columns[column].Value(r.row), r.zone)
}

// Text spells a column of the current row: a NUMBER with all the digits of its scale, a date
// as 2026-01-31, a timestamp as 2026-01-31 12:00:00 with a fraction only when it is not zero,
// BINARY in hexadecimal, a VARIANT as compact JSON, and NULL as NULL.
func (r *Rows) Text(column int) string {
	return expr.Display(r.batch.Columns[column].Value(r.row), r.zone)
}

// fetch moves to the first row of the next batch.
func (r *Rows) fetch() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.batch, r.row = nil, 0; len(r.ahead) > 0 {
		r.batch, r.ahead = r.ahead[0], r.ahead[1:]
	} else {
		r.batch = r.pull()
	}
	return r.batch != nil
}

// maxAheadBytes bounds the rows that readAhead keeps.
const maxAheadBytes = 64 << 20

// readAhead runs the query to its end and keeps the rows, so that they outlast the next statement.
func (r *Rows) readAhead(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer context.AfterFunc(ctx, r.cancel)()
	size := 0
	for _, batch := range r.ahead {
		size += batch.Size()
	}
	for !r.finished {
		if size > maxAheadBytes {
			return sqlerr.New(sqlerr.Limit, "the connection's last query has unread rows past the limit of 64 MiB; close them, or use another connection")
		}
		if batch := r.pull(); batch != nil {
			r.ahead, size = append(r.ahead, batch), size+batch.Size()
		}
	}
	return nil
}

// pull returns the statement's next batch, or nil once it has ended.
func (r *Rows) pull() *vector.Batch {
	if r.finished {
		return nil
	}
	batch, err := r.read()
	switch {
	case err == io.EOF: //nolint:errorlint // An error that wraps io.EOF is a failure, not the end.
		r.finish(nil)
	case err != nil:
		r.finish(err)
	default:
		return batch
	}
	return nil
}

func (r *Rows) read() (batch *vector.Batch, err error) {
	defer sqlerr.Recover(&err)
	return r.source.next()
}

// finish ends the statement, with cause as the error of the rows.
func (r *Rows) finish(cause error) {
	if r.finished {
		return
	}
	r.finished, r.err = true, cause
	if err := r.source.close(r.ctx); err != nil {
		r.err = errors.Join(cause, err)
	}
	if r.processes != nil {
		r.processes.EndQuery(r.ctx)
	}
	r.cancel()
}
