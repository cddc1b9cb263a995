package monitor

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr/datetime"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/statement/metadata"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/task"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/refresh"
	"github.com/dyntab/dyntab/storage"
)

const (
	defaultResultLimit = 100
	maxResultLimit     = 10_000

	nameHeadings = "NAME, SCHEMA_NAME, DATABASE_NAME, "
)

// Function is a table function. All its arguments are optional.
type Function struct {
	Parameters []Parameter
	// Headings are as in a metadata.Listing, where FLOAT, OBJECT and ARRAY are types too.
	Headings string
	Rows     func(*Call) ([]metadata.Record, error)
}

// Parameter is what a function takes by name or by position.
type Parameter struct {
	Name string
	Type vector.Type
}

var (
	timeType   = vector.Type{Kind: vector.TimestampLTZ, Scale: 9}
	numberType = vector.NumberType(18, 0)
)

// Functions has the functions by name.
var Functions = map[string]Function{
	"DYNAMIC_TABLE_REFRESH_HISTORY": refreshHistory,
	"DYNAMIC_TABLES":                dynamicTables,
	"DYNAMIC_TABLE_GRAPH_HISTORY":   graphHistory,
	"TASK_HISTORY":                  taskHistory,
	"TASK_DEPENDENTS":               taskDependents,
}

// Call is one use of a function.
type Call struct {
	// Arguments has those that were given and are not NULL.
	Arguments map[string]vector.Value
	// Context completes the name of a table.
	Context  catalog.Context
	Now      time.Time
	Snapshot *storage.Snapshot
	// Executing returns the refresh of a table that is under way, if there is one.
	Executing func(catalog.ID) (refresh.Record, bool)
	// MayMonitor reports whether the caller may know of a table or a task.
	MayMonitor func(catalog.ID) bool
	// TaskRuns returns the runs of all tasks, newest first.
	TaskRuns  func() ([]task.Record, error)
	Inspector *metadata.Inspector
}

func (c *Call) has(name string) bool {
	_, given := c.Arguments[name]
	return given
}

func (c *Call) flag(name string) bool { return c.Arguments[name].Int.Int64() != 0 }

func (c *Call) time(name string, otherwise time.Time) time.Time {
	if !c.has(name) {
		return otherwise
	}
	return datetime.ToTime(timeType.Kind, c.Arguments[name].Int, time.UTC)
}

// since is time for the start of a range, which never reaches past the age of the history.
func (c *Call) since(name string, otherwise time.Time) time.Time {
	return later(c.time(name, otherwise), c.Now.Add(-refresh.HistoryAge))
}

func (c *Call) limit() (int, error) {
	if !c.has("RESULT_LIMIT") {
		return defaultResultLimit, nil
	}
	limit := c.Arguments["RESULT_LIMIT"].Int.Int64()
	if limit < 1 || limit > maxResultLimit {
		return 0, sqlerr.New(sqlerr.Limit, "RESULT_LIMIT must be from 1 up to the limit of %d, not %d", maxResultLimit, limit)
	}
	return int(limit), nil
}

// table is the revisions of a dynamic table, oldest first. It has at least one.
type table []refresh.Revision

func (t table) latest() *refresh.Revision { return &t[len(t)-1] }

func (t table) dropped() bool { return !t.latest().To.IsZero() }

// at returns the revision that was current at a time.
func (t table) at(when time.Time) *refresh.Revision {
	i := len(t) - 1
	for i > 0 && t[i].From.After(when) {
		i--
	}
	return &t[i]
}

// tables returns the caller's dynamic tables in order of name, dropped ones included.
func (c *Call) tables() ([]table, error) {
	all, err := refresh.AllRevisions(c.Snapshot)
	tables := make([]table, len(all))
	for i, revisions := range all {
		tables[i] = revisions
	}
	tables = slices.DeleteFunc(tables, func(t table) bool { return !c.MayMonitor(t.latest().Table) })
	slices.SortStableFunc(tables, func(a, b table) int { return slices.Compare(a.latest().Path, b.latest().Path) })
	return tables, err
}

// named returns the tables that the argument NAME means, in any letter case. A name that
// is not fully qualified means those in the session's schema or, if there are none, in any.
func (c *Call) named(tables []table) ([]table, error) {
	if !c.has("NAME") {
		return tables, nil
	}
	text := c.Arguments["NAME"].Str
	parts := strings.Split(text, ".")
	if name, err := syntax.ParseName(text); err == nil && len(name.Parts) > 0 {
		parts = name.Parts
	}
	if len(parts) > 3 {
		return nil, sqlerr.New(sqlerr.Invalid, "'%s' has too many parts to name a dynamic table", text)
	}
	endingIn := func(parts []string) []table {
		return slices.DeleteFunc(slices.Clone(tables), func(t table) bool {
			return !slices.EqualFunc(t.latest().Path[3-len(parts):], parts, strings.EqualFold)
		})
	}
	if local := endingIn(append([]string{c.Context.Database, c.Context.Schema}[:3-len(parts)], parts...)); len(local) > 0 {
		return local, nil
	}
	return endingIn(parts), nil
}

func qualifiedName(revision *refresh.Revision) string { return strings.Join(revision.Path, ".") }

// describe returns the columns that all three functions draw from a revision.
func describe(revision *refresh.Revision) metadata.Record {
	row := metadata.Record{
		"database_name": revision.Path[0], "schema_name": revision.Path[1], "name": revision.Path[2], "qualified_name": qualifiedName(revision),
		"scheduling_state": schedulingState(revision),
	}
	switch target := revision.TargetLag; {
	case target.Downstream:
		row["target_lag_type"] = "DOWNSTREAM"
	case target.Duration > 0:
		row["target_lag_type"], row["target_lag_sec"] = "USER_DEFINED", target.Duration.Seconds()
	}
	return row
}

// object is the value of an OBJECT column.
type object = map[string]any

var suspendedBecause = map[catalog.SuspendReason]string{
	catalog.SuspendedByUser:   "by a user",
	catalog.SuspendedByErrors: "after five scheduled refreshes in a row had failed",
	catalog.SuspendedAsClone:  "when it was cloned",
}

func schedulingState(revision *refresh.Revision) object {
	suspension := revision.Suspension
	if suspension.Active() && revision.ResumedOn.IsZero() {
		return object{"state": "ACTIVE"}
	}
	if suspension.Active() {
		return object{"state": "ACTIVE", "resumed_on": timeText(revision.ResumedOn)}
	}
	subject := "The dynamic table"
	if suspension.Upstream != "" {
		subject = "The upstream dynamic table " + suspension.Upstream
	}
	return object{
		"state": "SUSPENDED", "reason_code": suspension.Code(), "suspended_on": timeText(suspension.Since),
		"reason_message": subject + " was suspended " + cmp.Or(suspendedBecause[suspension.Reason], "for an unknown reason") + ".",
	}
}

func kindText(kind catalog.Kind) string { return strings.ReplaceAll(kind.SQL(), " ", "_") }

// timeText spells a time inside an OBJECT.
func timeText(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05.000 Z") }

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
