package monitor

import (
	"slices"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/statement/metadata"
	"github.com/dyntab/dyntab/refresh"
)

var graphHistory = Function{
	Parameters: []Parameter{{"AS_OF", timeType}, {"HISTORY_START", timeType}, {"HISTORY_END", timeType}},
	Headings: nameHeadings + `QUALIFIED_NAME, INPUTS ARRAY, TARGET_LAG_TYPE, TARGET_LAG_SEC FLOAT, QUERY_TEXT,
		VALID_FROM TIMESTAMP, VALID_TO TIMESTAMP, SCHEDULING_STATE OBJECT, ALTER_TRIGGER ARRAY`,
	Rows: graphHistoryRows,
}

func graphHistoryRows(c *Call) (rows []metadata.Record, err error) {
	switch {
	case c.has("AS_OF") && len(c.Arguments) > 1:
		return nil, sqlerr.New(sqlerr.Invalid, "AS_OF cannot be given with HISTORY_START or HISTORY_END")
	case c.has("HISTORY_END") && !c.has("HISTORY_START"):
		return nil, sqlerr.New(sqlerr.Invalid, "HISTORY_END needs HISTORY_START")
	}
	asOf := c.time("AS_OF", c.Now)
	start, end := c.since("HISTORY_START", asOf), c.time("HISTORY_END", asOf)
	tables, err := c.tables()
	for _, t := range tables {
		for i := range slices.Backward(t) {
			revision := &t[i]
			// A range also has the revisions that ended as it began: under a manual clock many last no time at all.
			ended := !revision.To.IsZero() && (revision.To.Before(start) || !c.has("HISTORY_START") && revision.To.Equal(start))
			if ended || revision.From.After(end) {
				continue
			}
			row := describe(revision)
			row["inputs"], row["query_text"], row["alter_trigger"] = inputsOf(revision), revision.Query, alterTriggers(t[max(i-1, 0)], *revision)
			row["valid_from"], row["valid_to"] = revision.From, revision.To
			rows = append(rows, row)
		}
	}
	return rows, err
}

func inputsOf(revision *refresh.Revision) []object {
	inputs := make([]object, len(revision.Inputs))
	for i, input := range revision.Inputs {
		if inputs[i] = (object{"name": input.Name, "kind": kindText(input.Kind)}); input.Boundary {
			inputs[i]["insideRefreshBoundary"] = true
		}
	}
	return inputs
}

func alterTriggers(before, after refresh.Revision) (triggers []string) {
	when := func(changed bool, trigger string) {
		if changed {
			triggers = append(triggers, trigger)
		}
	}
	when(after.Number == 1, "CREATE_DYNAMIC_TABLE")
	when(before.TargetLag != after.TargetLag, "ALTER_TARGET_LAG")
	when(before.Suspension.Code() != after.Suspension.Code() && !after.Suspension.Active(), "SUSPEND")
	when(!before.Suspension.Active() && after.Suspension.Active(), "RESUME")
	when(before.Warehouse != after.Warehouse || before.InitializationWarehouse != after.InitializationWarehouse, "ALTER_WAREHOUSE")
	when(triggers == nil, "NONE")
	return triggers
}
