package monitor

import (
	"slices"
	"strings"
	"time"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/statement/metadata"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/task"
	"github.com/dyntab/dyntab/internal/vector"
)

var taskHistory = Function{
	Parameters: []Parameter{
		{"SCHEDULED_TIME_RANGE_START", timeType}, {"SCHEDULED_TIME_RANGE_END", timeType}, {"RESULT_LIMIT", numberType},
		{"TASK_NAME", vector.VarcharType}, {"ERROR_ONLY", vector.BooleanType}, {"ROOT_TASK_ID", vector.VarcharType},
		{"DATABASE_NAME", vector.VarcharType}, {"SCHEMA_NAME", vector.VarcharType}, {"GRAPH_ID", vector.VarcharType},
	},
	Headings: `QUERY_ID, NAME, DATABASE_NAME, SCHEMA_NAME, QUERY_TEXT, CONDITION_TEXT, STATE, ERROR_CODE, ERROR_MESSAGE,
		SCHEDULED_TIME TIMESTAMP, QUERY_START_TIME TIMESTAMP, NEXT_SCHEDULED_TIME TIMESTAMP, COMPLETED_TIME TIMESTAMP, ROOT_TASK_ID,
		GRAPH_VERSION NUMBER, RUN_ID NUMBER, RETURN_VALUE, SCHEDULED_FROM, ATTEMPT_NUMBER NUMBER, CONFIG, QUERY_HASH,
		QUERY_HASH_VERSION NUMBER, QUERY_PARAMETERIZED_HASH, QUERY_PARAMETERIZED_HASH_VERSION NUMBER, GRAPH_RUN_GROUP_ID,
		BACKFILL_INFO OBJECT, SPCS_JOB_ID, GRAPH_ID`,
	Rows: taskHistoryRows,
}

func taskHistoryRows(c *Call) ([]metadata.Record, error) {
	limit, err := c.limit()
	if err != nil {
		return nil, err
	}
	runs, err := c.TaskRuns()
	start := later(c.time("SCHEDULED_TIME_RANGE_START", time.Time{}), c.Now.Add(-task.HistoryAge))
	var rows []metadata.Record
	for _, run := range runs {
		switch root := task.UUID(run.Root); {
		case len(rows) == limit:
			return rows, err
		case run.Scheduled.Before(start), run.Scheduled.After(c.time("SCHEDULED_TIME_RANGE_END", run.Scheduled)):
		case !c.names("TASK_NAME", run.Name), !c.names("SCHEMA_NAME", run.Schema), !c.names("DATABASE_NAME", run.Database):
		case !c.names("ROOT_TASK_ID", root), !c.names("GRAPH_ID", root):
		case c.flag("ERROR_ONLY") && !run.HasFailed() && run.State != task.Cancelled:
		case c.MayMonitor(run.Task):
			rows = append(rows, runRecord(run))
		}
	}
	return rows, err
}

// names reports whether an argument, if it was given, is a name: in any case, or exactly in double quotes.
func (c *Call) names(argument, name string) bool {
	given := c.Arguments[argument].Str
	return !c.has(argument) || strings.EqualFold(given, name) || given == `"`+name+`"`
}

func runRecord(run task.Record) metadata.Record {
	row := metadata.Record{
		"name": run.Name, "database_name": run.Database, "schema_name": run.Schema, "query_text": run.Body, "state": run.State,
		"scheduled_time": run.Scheduled, "query_start_time": run.Start, "next_scheduled_time": run.NextDue, "completed_time": run.End,
		"root_task_id": task.UUID(run.Root), "graph_id": task.UUID(run.Root), "run_id": run.Due.UnixMilli(),
		"scheduled_from": run.Cause, "attempt_number": run.Attempt,
	}
	optional := map[string]string{
		"query_id": run.QueryID, "condition_text": run.When, "error_code": run.Code, "error_message": run.Message,
		"config": run.Config, "graph_run_group_id": run.Group,
	}
	for column, text := range optional {
		if text != "" {
			row[column] = text
		}
	}
	if run.ReturnValue != nil {
		row["return_value"] = *run.ReturnValue
	}
	return row
}

var taskDependents = Function{
	Parameters: []Parameter{{"TASK_NAME", vector.VarcharType}, {"RECURSIVE", vector.BooleanType}},
	Headings: `CREATED_ON TIMESTAMP, NAME, DATABASE_NAME, SCHEMA_NAME, OWNER, COMMENT, WAREHOUSE, SCHEDULE, PREDECESSORS ARRAY,
		STATE, DEFINITION, CONDITION`,
	Rows: taskDependentRows,
}

func taskDependentRows(c *Call) ([]metadata.Record, error) {
	if !c.has("TASK_NAME") {
		return nil, sqlerr.New(sqlerr.Invalid, "function TASK_DEPENDENTS needs the argument TASK_NAME")
	}
	name, err := syntax.ParseName(c.Arguments["TASK_NAME"].Str)
	if err != nil {
		return nil, err
	}
	definitions := c.Inspector.Catalog
	first, err := definitions.Resolve(c.Context, catalog.KindTask, name.Parts)
	if err != nil {
		return nil, err
	}
	var rows []metadata.Record
	for _, member := range task.GraphOf(definitions, first).Tasks() {
		near := member == first || slices.Contains(member.Task.After, first.ID)
		if definitions.Shows(member) && (near || !c.has("RECURSIVE") || c.flag("RECURSIVE")) {
			rows = append(rows, c.Inspector.TaskRecord(member))
		}
	}
	return rows, nil
}
