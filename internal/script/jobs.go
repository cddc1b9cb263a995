package script

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
)

// Job is a statement that runs beside the block that started it.
type Job interface {
	QueryID() string
	// Wait returns the result, as often as it is asked.
	Wait(context.Context) (*Table, error)
	// Cancel returns when the job has ended.
	Cancel()
}

// async starts a job, which sees the variables as they are now.
func (r *run) async(sql *syntax.SQL) (Job, error) {
	frozen := &run{scope: r.scope.freeze(), handling: r.handling, status: maps.Clone(r.status)}
	job, err := r.host.Start(r.ctx, sql, Bindings{Variable: frozen.lookup, Parameters: r.parameters})
	if err != nil {
		return nil, statementFailure{err}
	}
	r.unawaited, r.status["SQLID"] = append(r.unawaited, job), vector.VarcharValue(job.QueryID())
	return job, nil
}

// freeze returns one scope with a copy of each variable that s can see.
func (s *scope) freeze() *scope {
	if s == nil {
		return &scope{}
	}
	frozen := s.outer.freeze()
	for name, meaning := range s.names {
		switch live := meaning.(type) {
		case *variable:
			meaning = new(*live)
		case *record:
			meaning = new(*live)
		}
		frozen.set(name, meaning)
	}
	return frozen
}

// load gives a result set the rows of a statement, or with ASYNC the job that will have them.
func (r *run) load(set *resultSet, sql *syntax.SQL) (err error) {
	loaded := resultSet{name: set.name}
	if sql.Async {
		loaded.job, err = r.async(sql)
	} else {
		loaded.table, err = r.rowsOf(sql)
	}
	if err == nil {
		*set = loaded
	}
	return err
}

// rows returns what a result set holds.
func (r *run) rows(set *resultSet) (*Table, error) {
	switch {
	case set.job == nil && set.table == nil:
		return nil, sqlerr.New(sqlerr.Invalid, "result set %s has not been given a statement", set.name)
	case set.job == nil:
		return set.table, nil
	case slices.Contains(r.unawaited, set.job):
		return nil, sqlerr.New(sqlerr.Invalid, "result set %s has an asynchronous job; AWAIT it before reading it", set.name)
	}
	table, err := set.job.Wait(r.ctx)
	if err != nil {
		return nil, statementFailure{err}
	}
	return table, nil
}

// settle finds a result set, and takes its job off the list for AWAIT ALL.
func (r *run) settle(name syntax.Ident) (*resultSet, error) {
	set, err := find[*resultSet](r.scope, "result set", name)
	if err == nil {
		r.unawaited = slices.DeleteFunc(r.unawaited, func(job Job) bool { return job == set.job })
	}
	return set, err
}

func (r *run) await(step *syntax.Await) error {
	if step.Name == "" {
		return r.awaitAll()
	}
	set, err := r.settle(step.Ident)
	if err != nil {
		return err
	}
	table, err := r.rows(set)
	if err == nil && set.job != nil {
		r.note(table)
		r.status["SQLID"] = vector.VarcharValue(set.job.QueryID())
	}
	return err
}

// awaitAll lets every job end, and then fails as the first of them that failed, in the order of their start.
func (r *run) awaitAll() (first error) {
	for _, job := range r.unawaited {
		_, err := job.Wait(r.ctx)
		if first = cmp.Or(first, err); r.ctx.Err() != nil {
			break
		}
	}
	if r.unawaited = nil; first != nil {
		return statementFailure{first}
	}
	return nil
}

func (r *run) cancel(step *syntax.Cancel) error {
	set, err := r.settle(step.Ident)
	if err == nil && set.job != nil {
		set.job.Cancel()
	}
	return err
}

// bindingsFor lets the argument of SYSTEM$GET_RESULTSET_STATUS in e be a result set, which stands for the id of its job.
func (r *run) bindingsFor(e syntax.Expr) Bindings {
	return Bindings{Parameters: r.parameters, Variable: func(name []string) (vector.Value, bool) {
		if set, is := r.scope.get(name[0]).(*resultSet); is && set.job != nil && asksStatus(e) {
			return vector.VarcharValue(set.job.QueryID()), len(name) == 1
		}
		return r.lookup(name)
	}}
}

func asksStatus(e syntax.Expr) (found bool) {
	syntax.Walk(e, func(node syntax.Node) bool {
		call, is := node.(*syntax.Call)
		found = found || is && call.String() == "SYSTEM$GET_RESULTSET_STATUS"
		return !found
	})
	return found
}
