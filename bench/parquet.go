package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

// typeCase is one column of a Parquet file: a value as each engine spells it, and our type for it.
type typeCase struct{ ours, theirs, sqlType string }

// sharedTypes go both ways.
var sharedTypes = []typeCase{
	{"TRUE", "true", "BOOLEAN"},
	{"-9999999.99", "-9999999.99::DECIMAL(9,2)", "NUMBER(9,2)"},
	{"999999999999999.999", "999999999999999.999::DECIMAL(18,3)", "NUMBER(18,3)"},
	{"-1234567890123456789012345678.0123456789", "'-1234567890123456789012345678.0123456789'::DECIMAL(38,10)", "NUMBER(38,10)"},
	{"99999999999999999999999999999999999999", "'99999999999999999999999999999999999999'::DECIMAL(38,0)", "NUMBER(38,0)"},
	{"-1.5e-300", "-1.5e-300::DOUBLE", "FLOAT"},
	{"'NaN'", "'nan'::DOUBLE", "FLOAT"},
	{"'Zoë 😀'", "'Zoë 😀'", "VARCHAR"},
	{"''", "''", "VARCHAR"},
	{"X'00FF'", `'\x00\xFF'::BLOB`, "BINARY"},
	{"'0001-01-01'", "DATE '0001-01-01'", "DATE"},
	{"'23:59:59.999999'", "TIME '23:59:59.999999'", "TIME"},
	{"'9999-12-31 23:59:59.999999'", "TIMESTAMP '9999-12-31 23:59:59.999999'", "TIMESTAMP_NTZ"},
	{"'1969-12-31 23:59:59.123456789'", "'1969-12-31 23:59:59.123456789'::TIMESTAMP_NS", "TIMESTAMP_NTZ"},
	{"'2026-03-04 05:06:07.5 +0200'", "TIMESTAMPTZ '2026-03-04 03:06:07.5+00'", "TIMESTAMP_LTZ"},
	{`PARSE_JSON('{"a":[1,null,"x"]}')`, `'{"a":[1,null,"x"]}'::JSON`, "VARIANT"},
}

// ourTypes are those that DuckDB reads as another.
var ourTypes = []typeCase{
	{"'2026-03-04 05:06:07 -0800'", "TIMESTAMPTZ '2026-03-04 13:06:07+00'", "TIMESTAMP_TZ"},
	{"{'k': 1}", `'{"k":1}'::JSON`, "OBJECT"},
	{"[1, 'a']", `'[1,"a"]'::JSON`, "ARRAY"},
}

// theirTypes are those that we read as another.
var theirTypes = []typeCase{
	{"-128", "(-128)::TINYINT", "NUMBER"},
	{"-32768", "(-32768)::SMALLINT", "NUMBER"},
	{"-2147483648", "(-2147483648)::INTEGER", "NUMBER"},
	{"-9223372036854775808", "(-9223372036854775808)::BIGINT", "NUMBER"},
	{"255", "255::UTINYINT", "NUMBER"},
	{"65535", "65535::USMALLINT", "NUMBER"},
	{"4294967295", "4294967295::UINTEGER", "NUMBER"},
	{"18446744073709551615", "18446744073709551615::UBIGINT", "NUMBER"},
	{"-9.9", "-9.9::DECIMAL(2,1)", "NUMBER(2,1)"},
	{"0.25", "0.25::FLOAT", "FLOAT"},
	{"'2026-03-04 05:06:07'", "'2026-03-04 05:06:07'::TIMESTAMP_S", "TIMESTAMP_NTZ"},
	{"'2026-03-04 05:06:07.123'", "'2026-03-04 05:06:07.123'::TIMESTAMP_MS", "TIMESTAMP_NTZ"},
	{"'03:00:00'", "'03:00:00+00'::TIMETZ", "TIME"},
	{"'b'", "'b'::ENUM('a', 'b')", "VARCHAR"},
	{"'123e4567-e89b-12d3-a456-426614174000'", "'123e4567-e89b-12d3-a456-426614174000'::UUID", "VARCHAR"},
	{"{'months': 14, 'days': 3, 'milliseconds': 4000}", "INTERVAL '14 months 3 days 4 seconds'", "OBJECT"},
	{"PARSE_JSON('[1, null, 3]')", "[1, NULL, 3]", "ARRAY"},
	{"PARSE_JSON('[1, 2]')", "[1, 2]::INTEGER[2]", "ARRAY"},
	{"[]", "[]::INTEGER[]", "ARRAY"},
	{"PARSE_JSON('[[1], [], null, [2, 3]]')", "[[1], [], NULL, [2, 3]]", "ARRAY"},
	{`PARSE_JSON('{"a": 1.5, "b": {"c": null}, "d": [{"e": "x"}, null]}')`, "{'a': 1.5, 'b': {'c': NULL::INTEGER}, 'd': [{'e': 'x'}, NULL]}", "OBJECT"},
	{`PARSE_JSON('{"1": ["x"], "2": null}')`, "MAP {1: ['x'], 2: NULL}", "OBJECT"},
}

// exchangedRows span several pages, batches and row groups. Every seventh holds NULLs.
const exchangedRows = 30_000

// parquet checks each value in the engine that read it, against that engine's own spelling.
func (b *bench) parquet() error {
	peer, err := b.startDuckDB()
	if err != nil {
		return err
	}
	defer peer.close()
	ours, err := b.startDyntab(manualClock...)
	if err != nil {
		return err
	}
	defer ours.close()
	printHeader("Writer", "Options", "Columns", "Rows", "Values that differ")
	for i, compression := range []string{"SNAPPY", "ZSTD", "GZIP", "BROTLI", "NONE"} {
		if err := sendParquet(ours, peer, filepath.Join(b.dir, fmt.Sprintf("ours%d.parquet", i)), compression); err != nil {
			return err
		}
	}
	for i, options := range []string{
		"COMPRESSION snappy", "COMPRESSION zstd, PARQUET_VERSION v2", "COMPRESSION gzip, ROW_GROUP_SIZE 5000", "COMPRESSION brotli",
		"COMPRESSION lz4_raw", "COMPRESSION uncompressed, DICTIONARY_SIZE_LIMIT 0", "PARQUET_VERSION v2, DICTIONARY_SIZE_LIMIT 0",
	} {
		if err := receiveParquet(ours, peer, filepath.Join(b.dir, fmt.Sprintf("theirs%d.parquet", i)), options); err != nil {
			return err
		}
	}
	return nil
}

// eachCase joins a piece of SQL for each case, in which %[1]d is its number, and %[2]s and %[3]s are our value and DuckDB's.
func eachCase(cases []typeCase, format string) string {
	pieces := make([]string, len(cases))
	for i, c := range cases {
		pieces[i] = fmt.Sprintf(format, i, "("+c.ours+")::"+c.sqlType, "("+c.theirs+")")
	}
	return strings.Join(pieces, ", ")
}

const (
	ourValue   = "CASE WHEN i %% 7 <> 0 THEN %[2]s END"
	theirValue = "CASE WHEN i %% 7 <> 0 THEN %[3]s END"
)

func sendParquet(ours *dyntab, peer *duckDB, file, compression string) error {
	cases := append(sharedTypes[:len(sharedTypes):len(sharedTypes)], ourTypes...)
	_, err := ours.exec(fmt.Sprintf(`COPY INTO '%s' FROM (SELECT i, %s FROM (SELECT SEQ4() AS i FROM TABLE(GENERATOR(ROWCOUNT => %d))))
		FILE_FORMAT = (TYPE = PARQUET COMPRESSION = %s)`, file, eachCase(cases, ourValue+" AS c%[1]d"), exchangedRows, compression))
	if err != nil {
		return err
	}
	counts, err := peer.query(fmt.Sprintf("SELECT COUNT(DISTINCT i), %s FROM '%s'",
		eachCase(cases, "COUNT(*) FILTER (c%[1]d IS DISTINCT FROM "+theirValue+")"), file))
	if err != nil {
		return err
	}
	return requireNoDifference("dyntab", compression, cases, counts[0])
}

func receiveParquet(ours *dyntab, peer *duckDB, file, options string) error {
	cases := append(sharedTypes[:len(sharedTypes):len(sharedTypes)], theirTypes...)
	_, err := peer.exec(fmt.Sprintf("COPY (SELECT i, %s FROM range(%d) r(i)) TO '%s' (%s)",
		eachCase(cases, theirValue+" AS c%[1]d"), exchangedRows, file, options))
	if err != nil {
		return err
	}
	if _, err := ours.exec("CREATE OR REPLACE TABLE received AS SELECT * FROM '" + file + "'"); err != nil {
		return err
	}
	columns, err := ours.query("DESCRIBE TABLE received")
	if err != nil {
		return err
	}
	for i, c := range cases {
		if got := fmt.Sprint(columns[i+1][1]); !strings.HasPrefix(got, c.sqlType) {
			return fmt.Errorf("DuckDB's %s is read as %s, not as %s", c.theirs, got, c.sqlType)
		}
	}
	counts, err := ours.query("SELECT COUNT(DISTINCT i), " + eachCase(cases, "COUNT_IF(c%[1]d IS DISTINCT FROM "+ourValue+")") + " FROM received")
	if err != nil {
		return err
	}
	return requireNoDifference("DuckDB", options, cases, counts[0])
}

// requireNoDifference takes the number of rows, and then for each case the number of wrong values.
func requireNoDifference(writer, options string, cases []typeCase, counts []any) error {
	if rows := fmt.Sprint(counts[0]); rows != fmt.Sprint(exchangedRows) {
		return fmt.Errorf("written by %s with %s: %s rows were read, not %d", writer, options, rows, exchangedRows)
	}
	for i, c := range cases {
		if wrong := fmt.Sprint(counts[i+1]); wrong != "0" {
			return fmt.Errorf("written by %s with %s: %s values of %s were read wrong", writer, options, wrong, c.theirs)
		}
	}
	printRow(writer, options, len(cases), exchangedRows, 0)
	return nil
}
