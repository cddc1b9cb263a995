package monitor

import (
	"slices"
	"time"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/statement/metadata"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/lag"
	"github.com/dyntab/dyntab/refresh"
)

var dynamicTables = Function{
	Parameters: []Parameter{
		{"NAME", vector.VarcharType}, {"REFRESH_DATA_TIMESTAMP_START", timeType}, {"RESULT_LIMIT", numberType}, {"INCLUDE_CONNECTED", vector.BooleanType},
	},
	Headings: nameHeadings + `QUALIFIED_NAME, TARGET_LAG_SEC FLOAT, TARGET_LAG_TYPE, SCHEDULING_STATE OBJECT, MEAN_LAG_SEC FLOAT,
		MAXIMUM_LAG_SEC FLOAT, TIME_ABOVE_TARGET_LAG_SEC FLOAT, TIME_WITHIN_TARGET_LAG_RATIO FLOAT, LATEST_DATA_TIMESTAMP TIMESTAMP,
		LAST_COMPLETED_REFRESH_STATE, LAST_COMPLETED_REFRESH_STATE_CODE, LAST_COMPLETED_REFRESH_STATE_MESSAGE,
		EXECUTING_REFRESH_QUERY_ID, RECOMMENDATIONS ARRAY`,
	Rows: dynamicTableRows,
}

func dynamicTableRows(c *Call) ([]metadata.Record, error) {
	limit, err := c.limit()
	if err != nil {
		return nil, err
	}
	all, err := c.tables()
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, table.dropped)
	tables, err := c.named(all)
	if err != nil {
		return nil, err
	}
	if c.flag("INCLUDE_CONNECTED") {
		if !c.has("NAME") || c.has("RESULT_LIMIT") {
			return nil, sqlerr.New(sqlerr.Invalid, "INCLUDE_CONNECTED needs NAME, and cannot be given with RESULT_LIMIT")
		}
		tables, limit = connected(all, tables), len(all)
	}
	var failed, others []metadata.Record
	for _, t := range tables {
		row, err := c.tableRow(t)
		if err != nil {
			return nil, err
		}
		if state := row["last_completed_refresh_state"]; state == nil || state == refresh.Succeeded {
			others = append(others, row)
		} else {
			failed = append(failed, row)
		}
	}
	return append(failed, others...)[:min(limit, len(tables))], nil
}

// connected returns the tables that some are joined to by any path of dynamic tables.
func connected(all, some []table) []table {
	neighbours := map[catalog.ID][]catalog.ID{}
	for _, t := range all {
		id := t.latest().Table
		for _, input := range t.latest().Inputs {
			if input.Kind == catalog.KindDynamicTable {
				neighbours[id], neighbours[input.ID] = append(neighbours[id], input.ID), append(neighbours[input.ID], id)
			}
		}
	}
	reached := map[catalog.ID]bool{}
	var reach func(catalog.ID)
	reach = func(id catalog.ID) {
		reached[id] = true
		for _, next := range neighbours[id] {
			if !reached[next] {
				reach(next)
			}
		}
	}
	for _, t := range some {
		reach(t.latest().Table)
	}
	return slices.DeleteFunc(slices.Clone(all), func(t table) bool { return !reached[t.latest().Table] })
}

func (c *Call) tableRow(t table) (metadata.Record, error) {
	id, row := t.latest().Table, describe(t.latest())
	progress, _, err := refresh.ProgressOf(c.Snapshot, id)
	if err != nil {
		return nil, err
	}
	records, err := refresh.History(c.Snapshot, id)
	row["latest_data_timestamp"] = progress.DataTimestamp
	if running, is := c.Executing(id); is {
		row["executing_refresh_query_id"] = running.QueryID()
	}
	if i := slices.IndexFunc(records, func(r refresh.Record) bool { return r.State != refresh.Skipped }); i >= 0 {
		last := &records[i]
		row["last_completed_refresh_state"], row["last_completed_refresh_state_code"] = last.State, stateCode(last)
		if last.Message != "" {
			row["last_completed_refresh_state_message"] = last.Message
		}
	}
	if progress.DataTimestamp.IsZero() {
		return row, err
	}
	meter := t.measure(records, progress.DataTimestamp, c.since("REFRESH_DATA_TIMESTAMP_START", time.Time{}), c.Now)
	row["mean_lag_sec"], row["maximum_lag_sec"] = meter.Mean().Seconds(), meter.Max.Seconds()
	if t.latest().TargetLag.Duration > 0 {
		row["time_above_target_lag_sec"], row["time_within_target_lag_ratio"] = meter.Above.Seconds(), meter.Within()
	}
	return row, err
}

// measure follows a table's lag from a time until now, as far back as its records go.
func (t table) measure(records []refresh.Record, dataTimestamp, start, now time.Time) (meter lag.Meter) {
	records = slices.DeleteFunc(slices.Clone(records), func(r refresh.Record) bool { return r.State != refresh.Succeeded })
	if len(records) == 0 {
		records = []refresh.Record{{DataTimestamp: dataTimestamp, End: dataTimestamp}}
	}
	// rise measures a stretch in which the data timestamp stood still.
	rise := func(dataTimestamp, from, to time.Time, times int64) {
		if from = later(from, start); !to.Before(from) {
			meter.Add(from.Sub(dataTimestamp), to.Sub(dataTimestamp), t.at(from).TargetLag.Duration, times)
		}
	}
	until := now
	for _, record := range records {
		rise(record.DataTimestamp, record.End, until, 1)
		if until = record.End; record.Period == 0 {
			continue
		}
		until = record.FirstTick
		first := later(record.FirstTick, lag.Tick(start, record.Period))
		if periods := int64(record.DataTimestamp.Sub(first) / record.Period); periods > 0 {
			second := first.Add(record.Period)
			rise(first, first, second, 1)
			rise(second, second, second.Add(record.Period), periods-1)
		}
	}
	return meter
}
