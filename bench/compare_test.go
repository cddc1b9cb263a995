package main

import (
	"encoding/json"
	"math/big"
	"testing"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/stretchr/testify/require"
)

func TestCompareRowsFindsEveryDifference(t *testing.T) {
	want := [][]any{{"a", duckdb.Decimal{Value: big.NewInt(1250), Scale: 2}, 2.0 / 3}, {"b", nil, nil}}
	with := func(total, average string) [][]any {
		return [][]any{{"b", nil, nil}, {"a", json.Number(total), json.Number(average)}}
	}
	require.NoError(t, compareRows(with("12.5", "0.666667"), want))
	require.Error(t, compareRows(with("12.51", "0.666667"), want))
	require.Error(t, compareRows(with("12.5", "0.666666"), want))
	require.Error(t, compareRows(with("12.5", "0.666667")[:1], want))
}
