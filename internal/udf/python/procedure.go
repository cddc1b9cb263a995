package python

import (
	"context"
	"io"
	"time"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/udf"
	"github.com/dyntab/dyntab/internal/vector"
)

// Session is what a Python procedure needs of the udf.Session that it is given. Locations are spelled @stage/path.
type Session interface {
	udf.Session
	// Insert adds rows to some columns of a table. All are named as in SQL.
	Insert(ctx context.Context, table string, columns []string, rows *vector.Batch) error
	// ReadFile passes a file to use, with a tag that changes whenever the file does.
	ReadFile(ctx context.Context, location string, use func(file *io.SectionReader, tag string) error) error
	// WriteFile makes a file, and reports whether it did: it leaves one that exists unless told to overwrite.
	WriteFile(ctx context.Context, location string, content string, overwrite bool) (written bool, err error)
}

// question is what a procedure asks of the engine in a reply. The reply's columns are a statement's parameters, or rows, or a file.
type question struct {
	Ask string
	// SQL is a statement. In a reply that asks nothing, it is the query of the table that the procedure returns.
	SQL string
	// Name is that of a table or a file.
	Name         string
	Fields       []string
	Offset, Size int64
	Overwrite    bool
}

// answer is the engine's message in return.
type answer struct {
	Error   string   `json:"error,omitzero"`
	Names   []string `json:"names,omitzero"`
	QueryID string   `json:"queryId,omitzero"`
	Size    int64    `json:"size"`
	Tag     string   `json:"tag,omitzero"`
	Done    bool     `json:"done"`

	columns []column
}

// Procedure implements udf.Runtime. The session must be a Session.
func (r *Runtime) Procedure(ctx context.Context, call *udf.Call, args []vector.Value, session udf.Session) (outcome udf.Outcome, err error) {
	row := udf.Rows{Len: 1}
	for _, arg := range args {
		row.Args = append(row.Args, vector.Repeat(arg, 1))
	}
	w, err := r.workerFor(call.Function)
	if err != nil {
		return outcome, err
	}
	defer r.release(w)
	h := host{session.(Session), call.Zone}
	returned := &reply{}
	err = newTask("procedure", call, row).runOn(ctx, w, func(message *reply) error {
		if message.Ask == "" {
			returned = message
			return nil
		}
		given, err := h.answer(ctx, message)
		if err != nil {
			given = answer{Error: err.Error()}
		}
		return w.send(given, given.columns)
	})
	if err != nil {
		return outcome, err
	}
	if call.ReturnsTable {
		outcome.Table, err = h.execute(ctx, returned)
		return outcome, err
	}
	value, err := returned.result(0, call.Returns, call.Zone)
	if err != nil {
		return outcome, err
	}
	return udf.Outcome{Value: value.Value(0)}, nil
}

// host answers a procedure's questions.
type host struct {
	session Session
	zone    *time.Location
}

func (h host) answer(ctx context.Context, q *reply) (answer, error) {
	switch q.Ask {
	case "execute":
		return h.rows(h.execute(ctx, q))
	case "insert":
		columns, err := decodeAll(q.columns, h.zone)
		if err != nil || len(columns) == 0 {
			return answer{}, err
		}
		return answer{}, h.session.Insert(ctx, q.Name, q.Fields, &vector.Batch{Columns: columns, Weights: vector.Ones(columns[0].Len())})
	case "read":
		return h.read(ctx, q.question)
	case "write":
		content, err := h.parameters(q)
		if err != nil || len(content) != 1 {
			return answer{}, errProtocol
		}
		written, err := h.session.WriteFile(ctx, q.Name, content[0].Str, q.Overwrite)
		return answer{Done: written}, err
	default:
		return answer{}, errProtocol
	}
}

func (h host) parameters(q *reply) ([]vector.Value, error) {
	columns, err := decodeAll(q.columns, h.zone)
	if err != nil {
		return nil, err
	}
	values := make([]vector.Value, len(columns))
	for i, column := range columns {
		if values[i] = column.Value(0); values[i].Null {
			values[i] = vector.NullValue(vector.NullType)
		}
	}
	return values, nil
}

func (h host) execute(ctx context.Context, q *reply) (*udf.Table, error) {
	parameters, err := h.parameters(q)
	if err != nil {
		return nil, err
	}
	return h.session.Execute(ctx, q.SQL, parameters)
}

func (h host) rows(table *udf.Table, err error) (answer, error) {
	if err != nil {
		return answer{}, err
	}
	whole := vector.Concat(table.Types, table.Batches)
	return answer{Done: true, Names: table.Names, QueryID: table.QueryID, columns: encodeAll(whole.Columns, h.zone)}, nil
}

func (h host) read(ctx context.Context, q question) (given answer, err error) {
	err = h.session.ReadFile(ctx, q.Name, func(file *io.SectionReader, tag string) error {
		data := make([]byte, max(0, min(q.Size, file.Size()-q.Offset)))
		if n, err := file.ReadAt(data, q.Offset); n < len(data) {
			return sqlerr.Explain(err, "reading "+q.Name)
		}
		given = answer{Size: file.Size(), Tag: tag, columns: []column{binaries(data)}}
		return nil
	})
	return given, err
}
