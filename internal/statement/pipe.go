package statement

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/dyntab/dyntab/internal/access"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr/datetime"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/stage"
	"github.com/dyntab/dyntab/internal/syntax"
)

// filesPerCommit bounds the memory of a pipe that has fallen behind, and what a crash makes it read again.
const filesPerCommit = 1000

var refusedInPipes = []string{"FILES", "FORCE", "PURGE", "SIZE_LIMIT", "VALIDATION_MODE", "RETURN_FAILED_ONLY"}

func (x *execution) createPipe(statement *syntax.CreatePipe) (*Result, error) {
	if !x.rights.IsAdministrator() {
		if err := x.needToCreate(catalog.KindPipe, &statement.Creation, syntax.Name{}); err != nil {
			return nil, err
		}
	}
	for _, option := range statement.Copy.Options {
		if slices.Contains(refusedInPipes, option.Name) || option.Name == "ON_ERROR" && strings.EqualFold(option.Value, "ABORT_STATEMENT") {
			return nil, sqlerr.At(option.Pos(), sqlerr.Invalid, "%s is not allowed in a pipe", either(option.Name == "ON_ERROR", "ON_ERROR = ABORT_STATEMENT", option.Name))
		}
	}
	if from := statement.Copy.From; from.Kind != syntax.NamedStage && from.Kind != syntax.TableStage {
		return nil, sqlerr.At(from.Pos(), sqlerr.Invalid, "a pipe reads a named stage or a table's; for a folder, CREATE STAGE s URL = 'file://folder'")
	}
	return x.create(catalog.KindPipe, &statement.Creation, func(c creation) (err error) {
		if c.altered != nil {
			return sqlerr.New(sqlerr.Unsupported, "CREATE OR ALTER of a pipe that exists is not supported; use CREATE OR REPLACE")
		}
		pipe := &catalog.Pipe{Copy: statement.Copy.Text, AutoIngest: true, History: c.object.ID}
		if c.object.Pipe = pipe; c.replaced != nil {
			pipe.History = c.replaced.Pipe.History
		}
		if err := x.setFileOptions(c.object, statement.Options); err != nil {
			return err
		}
		_, err = x.chooseContext(c.object, func(context catalog.Context) error {
			pipe.Context = context
			return x.asPipe(c.object, func(owner *execution) error {
				_, err := owner.newLoader(statement.Copy, "SKIP_FILE")
				return err
			})
		})
		if err != nil {
			return err
		}
		return x.commitEdit(c.apply)
	})
}

// asPipe does something as a pipe does: with its owner's rights, and outside the session's transaction.
func (x *execution) asPipe(object *catalog.Object, do func(*execution) error) error {
	owner, err := x.instance.executionOf(x.ctx, object)
	if err != nil {
		return err
	}
	defer owner.finish()
	return do(owner)
}

func (x *execution) setPipeOptions(pipe *catalog.Pipe, written []syntax.Option) error {
	values, err := x.settingsOf(written)
	options := optionSet{values: values, err: err}
	pipe.AutoIngest, pipe.Paused = options.flag("AUTO_INGEST", pipe.AutoIngest), options.flag("PIPE_EXECUTION_PAUSED", pipe.Paused)
	return options.finish("a pipe")
}

// pipeRun is one look at the stage of a pipe.
type pipeRun struct {
	*loader
	pipe *catalog.Object
	// again also takes the files that were loaded by a pipe which this one replaced.
	again bool
}

func (x *execution) newPipeRun(object *catalog.Object, again bool) (*pipeRun, error) {
	statement, err := syntax.Parse(object.Pipe.Copy)
	if err != nil {
		return nil, err
	}
	l, err := x.newLoader(statement.(*syntax.Copy), "SKIP_FILE")
	if err != nil {
		return nil, err
	}
	l.force, l.limit.abort = false, false // Either may have come from the stage.
	return &pipeRun{loader: l, pipe: object, again: again}, nil
}

// isNew goes by a file's name, as Snowflake does, except that one which failed is new once it has changed.
func (r *pipeRun) isNew(file stage.Info) (bool, error) {
	x := r.x
	last, err := x.transaction().loads.Find(x.snapshot, uint64(r.pipe.Pipe.History), r.site.address(file.Path))
	var seen bool
	switch {
	case err != nil:
	case last == nil || r.again && (last.Pipe != uint64(r.pipe.ID) || last.Status == stage.LoadFailed):
		seen, err = r.isInTable(file)
	case last.Status == stage.LoadFailed:
		seen, err = last.Matches(r.site, file)
	default:
		seen = true
	}
	return !seen && err == nil, err
}

// pending returns the new files among those that are wanted.
func (r *pipeRun) pending(wanted func(stage.Info) bool) (files []stage.Info, err error) {
	err = r.site.each(r.x.ctx, func(file stage.Info) error {
		if !wanted(file) {
			return nil
		}
		isNew, err := r.isNew(file)
		if isNew {
			files = append(files, file)
		}
		return err
	})
	return files, err
}

// runPipe loads a pipe's new files, of those that are wanted.
func (x *execution) runPipe(object *catalog.Object, wanted func(*site, stage.Info) bool, again bool) (loads []*stage.Load, err error) {
	r, err := x.newPipeRun(object, again)
	if err != nil {
		return nil, err
	}
	files, err := r.pending(func(file stage.Info) bool { return wanted(r.site, file) })
	for some := range slices.Chunk(files, filesPerCommit) {
		if err != nil {
			break
		}
		var committed []*stage.Load
		committed, err = r.commit(some)
		loads = append(loads, committed...)
		x.own.Rollback()
		x.own = nil
	}
	return loads, err
}

// commit loads files, and records them in the same commit as their rows. That makes each load once, whenever the process stops.
func (r *pipeRun) commit(files []stage.Info) (loads []*stage.Load, err error) {
	x := r.x
	if err := x.lockHistory(r.table); err != nil {
		return nil, err
	}
	if r.table.Dynamic != nil {
		if err := x.lock(r.table); err != nil {
			return nil, err
		}
	}
	if x.catalog.Get(r.pipe.ID) != r.pipe {
		return nil, errStale
	}
	err = x.write(r.table, func(w *tableWriter) error {
		for _, file := range files {
			outcome, err := r.loadIfNew(file, w)
			if err != nil {
				return err
			}
			if outcome != nil {
				outcome.Pipe, loads = uint64(r.pipe.ID), append(loads, outcome)
			}
		}
		return w.tx.loads.Add(w.tx.Tx, uint64(r.pipe.Pipe.History), loads)
	})
	if err != nil {
		return nil, err
	}
	return loads, nil
}

// loadIfNew returns nil for a file that another load has taken, or that has changed or gone since it was listed.
func (r *pipeRun) loadIfNew(file stage.Info, w *tableWriter) (*stage.Load, error) {
	if isNew, err := r.isNew(file); !isNew {
		return nil, err
	}
	before := w.tx.Savepoint()
	loads, err := r.loadEach([]stage.Info{file}, w)
	if !r.isUnchanged(file) {
		w.tx.RollbackTo(before)
		return nil, r.x.ctx.Err()
	}
	if err != nil {
		return nil, err
	}
	return loads[0], nil
}

// refreshPipe loads the files at once, where Snowflake queues them.
func (x *execution) refreshPipe(object *catalog.Object, options *optionSet) (*Result, error) {
	prefix, after := options.take("PREFIX", anyText, ""), time.Time{}
	if text := options.take("MODIFIED_AFTER", anyText, ""); text != "" {
		var ok bool
		if after, ok = datetime.Parse(text, x.env.Location()); !ok {
			return nil, sqlerr.New(sqlerr.Invalid, "MODIFIED_AFTER = '%s' is not a timestamp", text)
		}
	}
	if err := cmp.Or(x.rights.Require(access.Operate, object), options.finish("ALTER PIPE ... REFRESH")); err != nil {
		return nil, err
	}
	sent := reportOf("File, Status")
	if object.Pipe.Paused && object.Pipe.AutoIngest {
		return sent.outcome(0), nil // It loads them when it resumes.
	} else if object.Pipe.Paused {
		return nil, sqlerr.New(sqlerr.Invalid, "pipe %s is paused; set PIPE_EXECUTION_PAUSED = FALSE first", object.Name)
	}
	label := ""
	err := x.asPipe(object, func(owner *execution) error {
		loads, err := owner.runPipe(object, func(s *site, file stage.Info) bool {
			label = s.label
			below := strings.TrimPrefix(strings.TrimPrefix(file.Path, s.prefix), "/")
			return strings.HasPrefix(below, strings.TrimPrefix(prefix, "/")) && file.Modified.After(after) && !stage.IsDraft(s.Store, file)
		}, true)
		for _, outcome := range loads {
			sent.add(strings.TrimPrefix(outcome.Name, label), "SENT")
		}
		return err
	})
	return sent.outcome(0), err
}

// pipeStatus is the result of SYSTEM$PIPE_STATUS.
type pipeStatus struct {
	ExecutionState        string `json:"executionState"`
	PendingFileCount      int    `json:"pendingFileCount"`
	LastIngestedTimestamp string `json:"lastIngestedTimestamp,omitzero"`
	LastIngestedFilePath  string `json:"lastIngestedFilePath,omitzero"`
	Error                 string `json:"error,omitzero"`
}

func (x *execution) pipeStatus(object *catalog.Object) (string, error) {
	state := pipeStatus{ExecutionState: either(object.Pipe.Paused, "PAUSED", "RUNNING")}
	failure := x.asPipe(object, func(owner *execution) error {
		r, err := owner.newPipeRun(object, false)
		if err != nil || !object.Pipe.AutoIngest {
			return err
		}
		files, err := r.pending(func(file stage.Info) bool { return !stage.IsDraft(r.site.Store, file) })
		state.PendingFileCount = len(files)
		return err
	})
	if failure == nil && state.PendingFileCount > 0 {
		failure = x.instance.watched.Err(uint64(object.ID))
	}
	if failure != nil {
		state.ExecutionState, state.Error = either(object.Pipe.Paused, "PAUSED", "STALLED_EXECUTION_ERROR"), failure.Error()
	}
	var latest time.Time
	err := stage.Loads(x.snapshot, uint64(object.Pipe.History), func(outcome stage.Load) error {
		if outcome.Status != stage.LoadFailed && !outcome.Time.Before(latest) {
			latest, state.LastIngestedFilePath = outcome.Time, outcome.Name
			state.LastIngestedTimestamp = latest.UTC().Format("2006-01-02T15:04:05.000Z")
		}
		return nil
	})
	text, errText := json.Marshal(state)
	return string(text), cmp.Or(err, errText)
}
