package monitor

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/statement/metadata"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/lag"
	"github.com/dyntab/dyntab/refresh"
)

var refreshHistory = Function{
	Parameters: []Parameter{
		{"DATA_TIMESTAMP_START", timeType}, {"DATA_TIMESTAMP_END", timeType}, {"RESULT_LIMIT", numberType},
		{"NAME", vector.VarcharType}, {"NAME_PREFIX", vector.VarcharType}, {"ERROR_ONLY", vector.BooleanType},
	},
	Headings: nameHeadings + `STATE, STATE_CODE, STATE_MESSAGE, QUERY_ID, DATA_TIMESTAMP TIMESTAMP, REFRESH_START_TIME TIMESTAMP,
		REFRESH_END_TIME TIMESTAMP, COMPLETION_TARGET TIMESTAMP, QUALIFIED_NAME, LAST_COMPLETED_DEPENDENCY OBJECT, STATISTICS OBJECT,
		REFRESH_ACTION, REINIT_REASON, REFRESH_TRIGGER, TARGET_LAG_SEC FLOAT, GRAPH_HISTORY_VALID_FROM TIMESTAMP,
		INPUTS_WITH_CHANGED_DATA ARRAY, WAREHOUSE, EXECUTE_AS_USER, SECONDARY_ROLE_NAMES`,
	Rows: refreshHistoryRows,
}

// event is one refresh: a record, or one tick of a record that has many.
type event struct {
	table  table
	record *refresh.Record
	// previous is the table's data timestamp before this one, or zero if that is not known.
	dataTimestamp, previous time.Time
}

// selection is the newest events in a range of data timestamps.
type selection struct {
	start, end time.Time
	limit      int
	errorsOnly bool
	events     []event
}

func refreshHistoryRows(c *Call) ([]metadata.Record, error) {
	limit, err := c.limit()
	if err != nil {
		return nil, err
	}
	tables, err := c.tables()
	if err != nil {
		return nil, err
	}
	if tables, err = c.named(tables); err != nil {
		return nil, err
	}
	s := selection{end: c.time("DATA_TIMESTAMP_END", c.Now), limit: limit, errorsOnly: c.flag("ERROR_ONLY")}
	if s.start = c.since("DATA_TIMESTAMP_START", time.Time{}); !c.has("DATA_TIMESTAMP_START") && !c.has("DATA_TIMESTAMP_END") {
		s.start = c.Now.Add(-24 * time.Hour)
	}
	prefix := strings.ToUpper(strings.ReplaceAll(c.Arguments["NAME_PREFIX"].Str, `"`, ""))
	for _, t := range tables {
		if !strings.HasPrefix(strings.ToUpper(qualifiedName(t.latest())), prefix) {
			continue
		}
		records, err := refresh.History(c.Snapshot, t.latest().Table)
		if err != nil {
			return nil, err
		}
		if running, is := c.Executing(t.latest().Table); is && !slices.ContainsFunc(records, func(r refresh.Record) bool { return r.ID == running.ID }) {
			records = slices.Insert(records, 0, running)
		}
		s.add(t, records)
	}
	rows := make([]metadata.Record, len(s.events))
	for i, e := range s.events {
		rows[i] = e.row()
	}
	return rows, nil
}

// add takes the records of one table, newest first.
func (s *selection) add(t table, records []refresh.Record) {
	full := len(s.events) + s.limit
	for i := 0; i < len(records) && len(s.events) < full; i++ {
		record := &records[i]
		if s.errorsOnly && record.State != refresh.Failed && record.State != refresh.Cancelled {
			continue
		}
		e := event{table: t, record: record, dataTimestamp: record.DataTimestamp}
		if record.Period > 0 && e.dataTimestamp.After(s.end) {
			e.dataTimestamp = lag.Tick(s.end, record.Period)
		}
		var previous time.Time
		if j := slices.IndexFunc(records[i+1:], func(r refresh.Record) bool { return r.State == refresh.Succeeded }); j >= 0 {
			previous = records[i+1+j].DataTimestamp
		}
		for len(s.events) < full && !e.dataTimestamp.After(s.end) && !e.dataTimestamp.Before(later(s.start, record.FirstTick)) {
			if e.previous = previous; record.Period > 0 && record.State == refresh.Succeeded && e.dataTimestamp.After(record.FirstTick) {
				e.previous = e.dataTimestamp.Add(-record.Period)
			}
			if s.events = append(s.events, e); record.Period == 0 {
				break
			}
			e.dataTimestamp = e.dataTimestamp.Add(-record.Period)
		}
	}
	slices.SortStableFunc(s.events, func(a, b event) int { return b.dataTimestamp.Compare(a.dataTimestamp) })
	if len(s.events) >= s.limit {
		s.events, s.start = s.events[:s.limit], s.events[s.limit-1].dataTimestamp
	}
}

func (e event) row() metadata.Record {
	record := *e.record
	if record.Period > 0 {
		record.DataTimestamp, record.Start, record.End = e.dataTimestamp, e.dataTimestamp, e.dataTimestamp
	}
	revision := e.table.at(record.Start)
	if record.Trigger == refresh.Creation && record.Number == 1 {
		revision = &e.table[0]
	}
	warehouse := revision.Warehouse
	if record.Number == 1 || record.Action == refresh.Reinitialize {
		warehouse = cmp.Or(revision.InitializationWarehouse, warehouse)
	}
	row := describe(e.table.latest())
	row["state"], row["refresh_trigger"], row["query_id"] = record.State, record.Trigger, record.QueryID()
	row["data_timestamp"], row["refresh_start_time"], row["refresh_end_time"] = record.DataTimestamp, record.Start, record.End
	row["graph_history_valid_from"], row["target_lag_sec"] = revision.From, nil
	for column, text := range map[string]string{
		"state_code": stateCode(&record), "state_message": record.Message, "refresh_action": string(record.Action),
		"reinit_reason": record.ReinitReason, "warehouse": warehouse,
	} {
		if text != "" {
			row[column] = text
		}
	}
	if target := revision.TargetLag.Duration; target > 0 {
		if row["target_lag_sec"] = target.Seconds(); !e.previous.IsZero() {
			row["completion_target"] = e.previous.Add(target)
		}
	}
	if record.State == refresh.Skipped || record.State == refresh.Executing {
		return row
	}
	row["statistics"] = statistics(&record)
	for _, input := range revision.Inputs {
		// At an idle tick all upstreams finish together.
		if input.ID == record.LastUpstream || record.Period > 0 && input.Kind == catalog.KindDynamicTable && !input.Boundary {
			row["last_completed_dependency"] = object{"qualified_name": input.Name, "data_timestamp": timeText(record.DataTimestamp)}
		}
	}
	if record.State == refresh.Succeeded && record.Action != refresh.NoData {
		row["inputs_with_changed_data"] = e.table.changedInputs(record.Changes)
	}
	return row
}

func stateCode(record *refresh.Record) string {
	if record.State == refresh.Succeeded {
		return "SUCCESS"
	}
	return record.Code
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

func statistics(record *refresh.Record) object {
	all := object{
		"queuedTimeMs":      milliseconds(max(0, record.Start.Sub(record.DataTimestamp))),
		"compilationTimeMs": milliseconds(record.Compilation), "executionTimeMs": milliseconds(record.Execution),
	}
	if record.State != refresh.Succeeded {
		return all
	}
	all["numInsertedRows"], all["numDeletedRows"] = record.Inserted, record.Deleted
	// A refresh changes rows in place, and so copies none and has no partitions.
	all["numCopiedRows"], all["numAddedPartitions"], all["numRemovedPartitions"] = 0, 0, 0
	all["numRowsRead"], all["numDroppedChanges"] = record.RowsRead, record.Dropped
	operators := []object{}
	for _, o := range record.Profile.Operators() {
		operators = append(operators, object{
			"operator": o.Name, "depth": o.Depth, "rowsIn": o.RowsIn, "rowsOut": o.RowsOut,
			"stateEntries": o.StateEntries, "stateBytes": o.StateBytes, "timeMs": milliseconds(o.Time),
		})
	}
	all["operators"] = operators
	return all
}

func (t table) changedInputs(changes []refresh.SourceChange) []object {
	known := map[catalog.ID]refresh.Input{}
	for _, revision := range t {
		for _, input := range revision.Inputs {
			known[input.ID] = input
		}
	}
	inputs := make([]object, len(changes))
	for i, change := range changes {
		input := known[change.Source]
		inputs[i] = object{"name": input.Name, "kind": kindText(cmp.Or(input.Kind, catalog.KindTable)), "statistics": object{
			"numRegisteredRows": change.Inserted, "numUnregisteredRows": change.Deleted, "numAddedPartitions": 0, "numRemovedPartitions": 0,
		}}
	}
	return inputs
}
