// Package metrics reports a database's lag, refreshes and storage to Prometheus.
//
// Each scrape reads them with SQL, so they are what SHOW and INFORMATION_SCHEMA say.
package metrics

import (
	"context"
	"errors"
	"net/http"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/dyntab/dyntab/engine"
)

// family is a query, whose columns are the labels and then a value for each gauge. A NULL is left out.
type family struct {
	query  string
	labels []string
	gauges []gauge
}

type gauge struct{ name, help string }

var families = []family{
	{
		query: `SELECT qualified_name, DATEDIFF(MILLISECOND, latest_data_timestamp, CURRENT_TIMESTAMP()) / 1000, target_lag_sec,
				IFF(scheduling_state:state::VARCHAR = 'SUSPENDED', 1, 0), IFF(last_completed_refresh_state IN ('FAILED', 'UPSTREAM_FAILED'), 1, 0)
			FROM TABLE(INFORMATION_SCHEMA.DYNAMIC_TABLES(RESULT_LIMIT => 10000))`,
		labels: []string{"table"},
		gauges: []gauge{
			{"dyntab_lag_seconds", "The age of the dynamic table's data timestamp."},
			{"dyntab_target_lag_seconds", "The dynamic table's target lag."},
			{"dyntab_suspended", "1 if the dynamic table is suspended."},
			{"dyntab_last_refresh_failed", "1 if the dynamic table's last refresh failed."},
		},
	},
	{
		query: `SELECT qualified_name, state, COUNT(*), SUM(DATEDIFF(MILLISECOND, refresh_start_time, refresh_end_time)) / 1000
			FROM TABLE(INFORMATION_SCHEMA.DYNAMIC_TABLE_REFRESH_HISTORY(
				DATA_TIMESTAMP_START => DATEADD(MINUTE, -5, CURRENT_TIMESTAMP()), RESULT_LIMIT => 10000))
			GROUP BY 1, 2`,
		labels: []string{"table", "state"},
		gauges: []gauge{
			{"dyntab_recent_refreshes", "Refreshes with a data timestamp in the last five minutes."},
			{"dyntab_recent_refresh_seconds", "The time that those refreshes took."},
		},
	},
	{
		query: `SHOW TABLES IN ACCOUNT
			->> SELECT "database_name" || '.' || "schema_name" || '.' || "name", SUM("rows"), SUM("bytes") FROM $1 GROUP BY 1`,
		labels: []string{"table"},
		gauges: []gauge{
			{"dyntab_table_rows", "The rows of the table or dynamic table."},
			{"dyntab_table_bytes", "The size of the table's blocks."},
		},
	},
}

// Handler serves the metrics of db, and those of the Go runtime.
func Handler(db *engine.DB) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{db}, collectors.NewGoCollector())
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

type collector struct{ db *engine.DB }

// Describe sends nothing, which leaves the registry to learn the gauges as they are collected.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(metrics chan<- prometheus.Metric) {
	for _, f := range families {
		if err := f.collect(c.db, metrics); err != nil {
			metrics <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(err), err)
		}
	}
}

func (f family) collect(db *engine.DB, metrics chan<- prometheus.Metric) (err error) {
	conn, err := db.Connect()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, conn.Close()) }()
	rows, err := conn.Query(engine.WithDialect(context.Background(), engine.Snowflake), f.query)
	if err != nil {
		return err
	}
	for rows.Next() {
		labels := make([]string, len(f.labels))
		for i := range labels {
			labels[i] = rows.Text(i)
		}
		for i, g := range f.gauges {
			if value, err := strconv.ParseFloat(rows.Text(len(labels)+i), 64); err == nil {
				metrics <- prometheus.MustNewConstMetric(prometheus.NewDesc(g.name, g.help, f.labels, nil), prometheus.GaugeValue, value, labels...)
			}
		}
	}
	return rows.Err()
}
