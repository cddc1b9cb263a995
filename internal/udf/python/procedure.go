package python

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/udf"
	"github.com/dyntab/dyntab/internal/vector"
)

// Session is what a Python procedure needs of the udf.Session that it is given. Locations are spelled @stage/path.
type Session interface {
	udf.Session
	// HasTable reports whether a name, spelled as in SQL, is that of a table or view.
	HasTable(ctx context.Context, table string) (bool, error)
	// Insert adds rows to some columns of a table. All are named as in SQL.
	Insert(ctx context.Context, table string, columns []string, rows *vector.Batch) error
	// ReadFile passes a file to use, with a tag that changes whenever the file does.
	ReadFile(ctx context.Context, location string, use func(file *io.SectionReader, tag string) error) error
	// WriteFile makes a file, and reports whether it did: it leaves one that exists unless told to overwrite.
	WriteFile(ctx context.Context, location string, content string, overwrite bool) (written bool, err error)
	// Start runs a statement as a job, which is cancelled if the procedure returns first.
	Start(ctx context.Context, statement string, parameters []vector.Value) (id string, err error)
	Job(id string) (Job, error)
}

// Job is a statement that runs beside the procedure.
type Job interface {
	Status() string
	Wait(ctx context.Context) (*udf.Table, error)
	Cancel()
}

// question is what a procedure asks of the engine in a reply. The reply's columns are a statement's parameters, or rows, or a file.
type question struct {
	Ask string
	// SQL is a statement. In a reply that asks nothing, it is the query of the table that the procedure returns.
	SQL string
	// Name is that of a table, a file or a job.
	Name         string
	Fields       []string
	Offset, Size int64
	Overwrite    bool
}

// answer is the engine's message in return.
type answer struct {
	Error   string   `json:"error,omitzero"`
	Code    int64    `json:"code"`
	Names   []string `json:"names,omitzero"`
	QueryID string   `json:"queryId,omitzero"`
	Size    int64    `json:"size"`
	Tag     string   `json:"tag,omitzero"`
	Status  string   `json:"status,omitzero"`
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
	h := host{session.(Session), call.Zone, map[string]Job{}}
	returned := &reply{}
	err = newTask("procedure", call, row).runOn(ctx, w, func(message *reply) error {
		if message.Ask == "" {
			returned = message
			return nil
		}
		given, err := h.answer(ctx, message)
		if err != nil {
			given = answer{Error: err.Error()}
			if failed, is := errors.AsType[*udf.StatementError](err); is {
				given.Code = failed.Code
			}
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
	jobs    map[string]Job
}

func (h host) answer(ctx context.Context, q *reply) (answer, error) {
	switch q.Ask {
	case "execute":
		return h.rows(h.execute(ctx, q))
	case "exists":
		exists, err := h.session.HasTable(ctx, q.Name)
		return answer{Done: exists}, err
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
	case "start":
		parameters, err := h.parameters(q)
		if err != nil {
			return answer{}, err
		}
		id, err := h.session.Start(ctx, q.SQL, parameters)
		if err == nil {
			_, err = h.job(id)
		}
		return answer{QueryID: id}, err
	case "status", "wait", "cancel":
		return h.aboutJob(ctx, q)
	default:
		return answer{}, errProtocol
	}
}

func (h host) aboutJob(ctx context.Context, q *reply) (answer, error) {
	job, err := h.job(q.Name)
	if err != nil {
		return answer{}, err
	}
	switch q.Ask {
	case "wait":
		return h.rows(job.Wait(ctx))
	case "cancel":
		job.Cancel()
	}
	return answer{Status: job.Status()}, nil
}

// job keeps what it finds, since the engine forgets old jobs and a procedure may start thousands before it waits for one.
func (h host) job(id string) (job Job, err error) {
	if job = h.jobs[id]; job == nil {
		job, err = h.session.Job(id)
		h.jobs[id] = job
	}
	return job, err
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
