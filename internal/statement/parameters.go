package statement

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr/datetime"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/statement/metadata"
	"github.com/dyntab/dyntab/internal/syntax"
)

// parameter is a setting of ALTER SESSION.
type parameter struct {
	initial string
	// check is nil for a parameter whose other values would change results, and are not implemented.
	check       validator
	description string
}

const (
	recordedOnly = "Recorded; it has no effect."
	fixed        = "Only the default is supported."
)

const secondsInWeek = 7 * 24 * 60 * 60

var parameters = map[string]parameter{
	"AUTOCOMMIT":                       {"true", boolean, "Whether DML outside a transaction commits at once."},
	"DIALECT":                          {"SNOWFLAKE", oneOf("SNOWFLAKE", "MYSQL"), "The grammar and executor of queries, DML and tables."},
	"ERROR_ON_NONDETERMINISTIC_MERGE":  {"true", boolean, "Whether MERGE fails when several source rows change one target row."},
	"ERROR_ON_NONDETERMINISTIC_UPDATE": {"false", boolean, "Whether UPDATE fails when several source rows change one target row."},
	"LOCK_TIMEOUT":                     {"43200", between(0, secondsInWeek), "Seconds to wait for a table's lock."},
	"STATEMENT_TIMEOUT_IN_SECONDS":     {"0", between(0, secondsInWeek), "Seconds after which a statement is cancelled, or 0 for no limit."},
	"SUPPORT_MATRIX":                   {"DYNTAB", oneOf("DYNTAB", "SNOWFLAKE"), "The column of the support matrix that decides refresh modes."},
	"TIMEZONE":                         {"UTC", timeZone, "The session's time zone."},
	"TRANSACTION_ABORT_ON_ERROR":       {"false", boolean, "Whether a failed statement rolls its whole transaction back."},

	"ABORT_DETACHED_QUERY":                {"false", boolean, recordedOnly},
	"CLIENT_PREFETCH_THREADS":             {"4", between(1, 10), recordedOnly},
	"CLIENT_SESSION_KEEP_ALIVE":           {"false", boolean, recordedOnly},
	"LOG_LEVEL":                           {"OFF", anyText, recordedOnly},
	"MULTI_STATEMENT_COUNT":               {"1", between(0, 1<<30), recordedOnly},
	"NOORDER_SEQUENCE_AS_DEFAULT":         {"true", boolean, recordedOnly},
	"QUERY_TAG":                           {"", anyText, recordedOnly},
	"STATEMENT_QUEUED_TIMEOUT_IN_SECONDS": {"0", between(0, secondsInWeek), recordedOnly},
	"TRACE_LEVEL":                         {"OFF", anyText, recordedOnly},
	"USE_CACHED_RESULT":                   {"true", boolean, recordedOnly},

	"BINARY_INPUT_FORMAT":                 {"HEX", nil, fixed},
	"BINARY_OUTPUT_FORMAT":                {"HEX", nil, fixed},
	"DATE_INPUT_FORMAT":                   {"AUTO", nil, fixed},
	"DATE_OUTPUT_FORMAT":                  {"YYYY-MM-DD", nil, fixed},
	"DEFAULT_NULL_ORDERING":               {"LAST", nil, fixed},
	"QUOTED_IDENTIFIERS_IGNORE_CASE":      {"false", nil, fixed},
	"ROWS_PER_RESULTSET":                  {"0", nil, fixed},
	"STRICT_JSON_OUTPUT":                  {"false", nil, fixed},
	"TIME_INPUT_FORMAT":                   {"AUTO", nil, fixed},
	"TIME_OUTPUT_FORMAT":                  {"HH24:MI:SS", nil, fixed},
	"TIMESTAMP_DAY_IS_ALWAYS_24H":         {"false", nil, fixed},
	"TIMESTAMP_INPUT_FORMAT":              {"AUTO", nil, fixed},
	"TIMESTAMP_NTZ_OUTPUT_FORMAT":         {"YYYY-MM-DD HH24:MI:SS.FF3", nil, fixed},
	"TIMESTAMP_OUTPUT_FORMAT":             {"YYYY-MM-DD HH24:MI:SS.FF3 TZHTZM", nil, fixed},
	"TIMESTAMP_TYPE_MAPPING":              {"TIMESTAMP_NTZ", nil, fixed},
	"TRANSACTION_DEFAULT_ISOLATION_LEVEL": {"READ COMMITTED", nil, fixed},
	"TWO_DIGIT_CENTURY_START":             {"1970", nil, fixed},
	"WEEK_OF_YEAR_POLICY":                 {"0", nil, fixed},
	"WEEK_START":                          {"0", nil, fixed},
}

func timeZone(_, value string) (string, error) {
	_, err := datetime.LoadZone(value)
	return value, err
}

// settings holds the parameters that a session has set, each in its checked spelling.
type settings map[string]string

func (s settings) text(name string) string {
	if value, set := s[name]; set {
		return value
	}
	return parameters[name].initial
}

func (s settings) flag(name string) bool { return s.text(name) == "true" }

func (s settings) seconds(name string) time.Duration {
	seconds, _ := strconv.Atoi(s.text(name)) // checked when it was set
	return time.Duration(seconds) * time.Second
}

func (x *execution) alterSession(alter *syntax.AlterSession) (*Result, error) {
	next := maps.Clone(x.session.settings)
	for _, option := range alter.Set {
		value, err := x.parameterValue(option)
		if err != nil {
			return nil, sqlerr.Locate(err, option.Pos())
		}
		next[option.Name] = value
	}
	for _, name := range alter.Unset {
		if _, err := findParameter(name.Name); err != nil {
			return nil, sqlerr.Locate(err, name.Pos())
		}
		delete(next, name.Name)
	}
	zone, err := datetime.LoadZone(next.text("TIMEZONE"))
	if err != nil {
		return nil, err
	}
	if next.flag("AUTOCOMMIT") != x.session.settings.flag("AUTOCOMMIT") {
		if err := x.session.commit(x.ctx); err != nil {
			return nil, err
		}
	}
	x.session.settings, x.session.zone = next, zone
	return succeeded(), nil
}

func (x *execution) parameterValue(option syntax.Option) (string, error) {
	known, err := findParameter(option.Name)
	if err != nil {
		return "", err
	}
	value, err := x.optionText(option)
	switch {
	case err != nil:
		return "", err
	case known.check != nil:
		return known.check(option.Name, value)
	case strings.EqualFold(value, known.initial):
		return known.initial, nil
	default:
		return "", sqlerr.New(sqlerr.Unsupported, "%s = '%s' is not supported; it is always '%s'", option.Name, value, known.initial)
	}
}

func findParameter(name string) (parameter, error) {
	known, found := parameters[name]
	if !found {
		return known, sqlerr.New(sqlerr.Unsupported, "session parameter %s is not supported%s", name, sqlerr.Suggest(name, sortedKeys(parameters)))
	}
	return known, nil
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// parameterRecords lists the parameters of the session, or those that an object sets or inherits.
func (x *execution) parameterRecords(statement *syntax.Show) ([]metadata.Record, error) {
	var rows []metadata.Record
	add := func(name, value, initial, level, description string) {
		kind := "STRING"
		if _, err := strconv.Atoi(value); err == nil {
			kind = "NUMBER"
		} else if value == "true" || value == "false" {
			kind = "BOOLEAN"
		}
		rows = append(rows, metadata.Record{"name": name, "key": name, "value": value, "default": initial, "level": level, "description": description, "type": kind})
	}
	if statement.In.IsZero() {
		for _, name := range sortedKeys(parameters) {
			_, set := x.session.settings[name]
			add(name, x.session.settings.text(name), parameters[name].initial, either(set, "SESSION", ""), parameters[name].description)
		}
		return rows, nil
	}
	object, err := x.resolve(catalogKind(cmp.Or(statement.InKind, syntax.TableObject)), statement.In)
	if err != nil {
		return nil, err
	}
	names := maps.Collect(maps.All(object.Properties))
	if _, err := findOption(object.Kind, catalog.RetentionDays); err == nil {
		maps.Copy(names, catalog.InheritedDefaults)
	}
	for _, name := range sortedKeys(names) {
		value, setBy := x.catalog.Inherited(object, name)
		level := ""
		if setBy != nil {
			level = setBy.Kind.SQL()
		}
		add(name, value, catalog.InheritedDefaults[name], level, "")
	}
	return rows, nil
}
