package statement

import (
	"slices"
	"time"

	"github.com/dyntab/dyntab/internal/access"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/datetime"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/stage"
	"github.com/dyntab/dyntab/internal/statement/monitor"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/bind"
)

// pipeStatusCall binds SYSTEM$PIPE_STATUS('name').
func (r resolver) pipeStatusCall(args []expr.Expr) (expr.Expr, error) {
	const function = "SYSTEM$PIPE_STATUS"
	if err := expr.CheckArity(function, args, 1, 1); err != nil {
		return nil, err
	}
	name, err := expr.Cast(args[0], vector.VarcharType)
	if err != nil {
		return nil, err
	}
	return expr.Boxed(function, []expr.Expr{name}, vector.VarcharType, expr.ReadsSession, func(_ *expr.Env, args []vector.Value) (vector.Value, error) {
		if args[0].Null {
			return vector.NullValue(vector.VarcharType), nil
		}
		pipe, err := r.named("PIPE", args[0].Str)
		if err == nil && !r.x.rights.Holds(access.Operate, pipe) {
			err = r.x.rights.Require(access.Monitor, pipe)
		}
		if err != nil {
			return vector.Value{}, err
		}
		text, err := r.x.pipeStatus(pipe)
		return vector.VarcharValue(text), err
	}), nil
}

var copyHistoryParameters = []monitor.Parameter{
	{Name: "TABLE_NAME", Type: vector.VarcharType}, {Name: "START_TIME", Type: vector.TimestampLTZType}, {Name: "END_TIME", Type: vector.TimestampLTZType},
}

var shownStatuses = map[stage.Status]string{stage.Loaded: "Loaded", stage.PartiallyLoaded: "Partially loaded", stage.LoadFailed: "Load failed"}

// copyHistory calls INFORMATION_SCHEMA.COPY_HISTORY, which gives the last load of each file by COPY and by each pipe.
func (r resolver) copyHistory(args []bind.Argument) (*bind.Relation, error) {
	x := r.x
	arguments, err := x.arguments("COPY_HISTORY", copyHistoryParameters, args)
	if err != nil {
		return nil, err
	}
	if arguments["TABLE_NAME"].Str == "" {
		return nil, sqlerr.New(sqlerr.Invalid, "COPY_HISTORY needs a TABLE_NAME")
	}
	table, err := r.named("TABLE", arguments["TABLE_NAME"].Str)
	if err != nil {
		return nil, err
	}
	isBeyond := func(bound string, t time.Time, side int) bool {
		value, given := arguments[bound]
		return given && t.Compare(datetime.ToTime(vector.TimestampLTZ, value.Int, time.UTC)) == side
	}
	rows := reportOf(`FILE_NAME, LAST_LOAD_TIME TIMESTAMP, ROW_COUNT NUMBER, ROW_PARSED NUMBER, FILE_SIZE NUMBER, FIRST_ERROR_MESSAGE,
		FIRST_ERROR_LINE_NUMBER NUMBER, FIRST_ERROR_COLUMN_NAME, ERROR_COUNT NUMBER, ERROR_LIMIT NUMBER, STATUS,
		TABLE_CATALOG_NAME, TABLE_SCHEMA_NAME, TABLE_NAME, PIPE_NAME`)
	owners, path := []*catalog.Object{table}, x.catalog.Path(table)
	owners = append(owners, slices.DeleteFunc(x.catalog.Within(catalog.Account, catalog.KindPipe), func(pipe *catalog.Object) bool {
		return !x.rights.Holds(access.Monitor, pipe)
	})...)
	for i := 0; i < len(owners) && err == nil; i++ {
		history, pipe := owners[i].ID, ""
		if owners[i].Pipe != nil {
			history, pipe = owners[i].Pipe.History, owners[i].Name
		}
		err = stage.Loads(x.snapshot, uint64(history), func(l stage.Load) error {
			if l.Table == uint64(table.ID) && !isBeyond("START_TIME", l.Time, -1) && !isBeyond("END_TIME", l.Time, 1) {
				rows.add(l.Name, l.Time, l.RowsLoaded, l.RowsParsed, l.Size, unlessZero(l.FirstError), unlessZero(l.FirstErrorLine),
					unlessZero(l.FirstErrorColumn), l.Errors, l.ErrorLimit, shownStatuses[l.Status], path[0], path[1], table.Name, unlessZero(pipe))
			}
			return nil
		})
	}
	return fixedRelation("INFORMATION_SCHEMA.COPY_HISTORY", rows.columns, rows.rows), err
}
