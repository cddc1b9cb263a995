package engine

import (
	"context"
	"sync"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/statement"
	"github.com/dyntab/dyntab/internal/syntax"
)

// JobStatus says how far a Job has come.
type JobStatus string

// A job is queued, then running, and then ends in one of three ways.
const (
	JobQueued    = JobStatus(statement.JobQueued)
	JobRunning   = JobStatus(statement.JobRunning)
	JobSucceeded = JobStatus(statement.JobSucceeded)
	JobFailed    = JobStatus(statement.JobFailed)
	JobCancelled = JobStatus(statement.JobCancelled)
)

// Job is a statement that runs beside its connection. It is safe for concurrent use.
//
// Under a manual clock it stays queued until it is waited for, its status
// is asked a second time, or the clock is advanced.
type Job struct {
	job  *statement.Job
	zone *time.Location
}

// Start queues one statement for a worker of the current warehouse, ends the Rows of the one
// before, and returns. The args are those of Query. The job has the session's role, names,
// variables and temporary tables, and commits on its own, so it cannot start inside a transaction.
// It is cancelled when ctx ends or the connection closes.
func (c *Conn) Start(ctx context.Context, text string, args ...any) (_ *Job, err error) {
	defer sqlerr.Recover(&err)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed.Load() {
		return nil, errConnClosed
	}
	c.abandon()
	parameters, names, err := parameterValues(args)
	if err != nil {
		return nil, err
	}
	parsing := c.context(ctx, text)
	if text = c.session.trim(parsing, text); c.session.isMySQLs(parsing, text) {
		return nil, sqlerr.New(sqlerr.Unsupported, "a statement of MySQL's cannot run as a job")
	}
	parsed, err := syntax.ParseWithArguments(text, names)
	if err != nil {
		return nil, err
	}
	job, err := c.session.statements.Start(ctx, statement.Request{Statement: parsed, Text: text, Parameters: parameters})
	if err != nil {
		return nil, err
	}
	return &Job{job: job, zone: c.session.statements.Zone()}, nil
}

// ID names the job to RESULT_SCAN and SYSTEM$CANCEL_QUERY.
func (j *Job) ID() string { return j.job.ID }

// Status says how far the job has come.
func (j *Job) Status() JobStatus { return JobStatus(j.job.Status()) }

// Wait returns when the job has ended, with its error. That of a cancelled
// job is context.Canceled, to errors.Is. If ctx ends first, the job goes on.
func (j *Job) Wait(ctx context.Context) (Result, error) {
	table, err := j.job.Wait(ctx)
	if err != nil || !table.IsDML {
		return Result{}, err
	}
	return Result{RowsAffected: table.Count}, nil
}

// Rows waits as Wait does, and returns a new cursor on the job's result, which is held in memory.
func (j *Job) Rows(ctx context.Context) (*Rows, error) {
	result, err := j.job.Result(ctx)
	if err != nil {
		return nil, err
	}
	held := source{columns: result.Columns, isQuery: result.IsQuery, next: result.Next, close: func(*sql.Context) error { return nil }}
	return &Rows{mu: new(sync.Mutex), cancel: func() {}, source: held, zone: j.zone}, nil
}

// Cancel stops the job unless it has ended, and returns when it has. A statement
// that is stopped changes nothing; what a procedure has already committed stays.
func (j *Job) Cancel() { j.job.Cancel() }
