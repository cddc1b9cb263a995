package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2"
)

// requireSame runs a query on both engines, and fails unless they give the same bag of rows.
func requireSame(ours *dyntab, peer *duckDB, query string) error {
	got, err := ours.query(query)
	if err != nil {
		return err
	}
	want, err := peer.query(query)
	if err != nil {
		return err
	}
	if err := compareRows(got, want); err != nil {
		return fmt.Errorf("%.60s: %w", query, err)
	}
	return nil
}

// compareRows compares our rows with DuckDB's, in any order. Values must be equal,
// except where DuckDB divides in floating point: there our decimal must be that
// value to its last digit.
func compareRows(got, want [][]any) error {
	if len(got) != len(want) {
		return fmt.Errorf("got %d rows, want %d", len(got), len(want))
	}
	inexact := map[int]bool{}
	for _, row := range want {
		for c, cell := range row {
			if _, ok := cell.(float64); ok {
				inexact[c] = true
			}
		}
	}
	ours, theirs := sortByExactCells(got, inexact), sortByExactCells(want, inexact)
	for i, row := range theirs {
		same := ours[i].exact == row.exact
		for c := range inexact {
			same = same && isRounded(ours[i].cells[c], row.cells[c])
		}
		if !same {
			return fmt.Errorf("got row %v, want %v", ours[i].cells, row.cells)
		}
	}
	return nil
}

type spelledRow struct {
	exact string
	cells []any
}

func sortByExactCells(rows [][]any, inexact map[int]bool) []spelledRow {
	spelled := make([]spelledRow, len(rows))
	for i, row := range rows {
		parts := make([]string, len(row))
		for c, cell := range row {
			if !inexact[c] {
				parts[c] = spell(cell)
			}
		}
		spelled[i] = spelledRow{exact: fmt.Sprintf("%q", parts), cells: row}
	}
	slices.SortFunc(spelled, func(a, b spelledRow) int { return strings.Compare(a.exact, b.exact) })
	return spelled
}

// spell gives equal values of either engine the same text.
func spell(cell any) string {
	switch cell := cell.(type) {
	case json.Number:
		if exact, ok := new(big.Rat).SetString(string(cell)); ok {
			return exact.RatString()
		}
	case duckdb.Decimal:
		return spell(json.Number(fmt.Sprintf("%se-%d", cell.Value, cell.Scale)))
	case time.Time:
		return strings.TrimSuffix(cell.Format("2006-01-02 15:04:05.999999999"), " 00:00:00")
	}
	return fmt.Sprint(cell)
}

func isRounded(got, want any) bool {
	decimal, isNumber := got.(json.Number)
	float, isFloat := want.(float64)
	if !isNumber || !isFloat {
		return got == nil && want == nil
	}
	value, err := decimal.Float64()
	_, fraction, _ := strings.Cut(string(decimal), ".")
	const floatError = 1e-13
	return err == nil && math.Abs(value-float) <= math.Pow10(-len(fraction))/2+floatError*math.Abs(float)
}
