package vector

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func integers(xs ...int64) []Value {
	values := make([]Value, len(xs))
	for i, x := range xs {
		values[i] = IntValue(IntegerType, x)
	}
	return values
}

func TestConcatMixesNarrowWideAndNullVectors(t *testing.T) {
	values := []Value{IntValue(IntegerType, -1), {Type: IntegerType, Int: Pow10(30)}, NullValue(IntegerType), IntValue(IntegerType, -2)}
	var batches []*Batch
	for _, value := range values {
		batches = append(batches, &Batch{Columns: []*Vector{Of(IntegerType, value)}, Weights: Ones(1)})
	}
	all := Concat([]Type{IntegerType}, batches)
	for i, value := range values {
		require.Equal(t, []Value{value}, all.Row(i))
	}
}

func TestConsolidateSumsWeightsAndDropsWhatCancels(t *testing.T) {
	batch := &Batch{Columns: []*Vector{Of(IntegerType, integers(7, 8, 7, 9, 8)...)}, Weights: []int64{1, 1, 2, -1, -1}}
	consolidated := batch.Consolidate()
	require.Equal(t, []int64{7, 9}, consolidated.Columns[0].Ints)
	require.Equal(t, []int64{3, -1}, consolidated.Weights)
}

func TestExpandKeepsBatchesSmall(t *testing.T) {
	batch := &Batch{Columns: []*Vector{Of(IntegerType, integers(1, 2, 3)...)}, Weights: []int64{2 * BatchSize, 0, 1}}
	copies := map[int64]int64{}
	require.NoError(t, batch.Expand(func(part *Batch) error {
		require.LessOrEqual(t, part.Len(), BatchSize)
		require.Equal(t, Ones(part.Len()), part.Weights)
		for _, x := range part.Columns[0].Ints {
			copies[x]++
		}
		return nil
	}))
	require.Equal(t, map[int64]int64{1: 2 * BatchSize, 3: 1}, copies)
}

func TestConstraintsIntersect(t *testing.T) {
	bounds := integers(3, 8)
	both := OneOf(append(integers(9, 3, 1, 7, 3), NullValue(IntegerType))).Intersect(Constraint{Low: &bounds[0], High: &bounds[1]})
	require.Equal(t, integers(3, 7), both.Points)
	require.True(t, both.Overlaps(IntValue(IntegerType, 7), IntValue(IntegerType, 20)))
	require.False(t, both.Overlaps(IntValue(IntegerType, 4), IntValue(IntegerType, 6)))
	require.False(t, OneOf(nil).Overlaps(bounds[0], bounds[1]))
}

func TestUnionWantsWhatAnyPartDoes(t *testing.T) {
	bounds, onlyNull := integers(1, 5, 8), Constraint{Points: []Value{}, Null: true}
	require.Equal(t, integers(2, 3, 4), Union([]Constraint{OneOf(integers(4, 2)), OneOf(integers(3))}).Points)
	require.Equal(t, Constraint{Low: &bounds[1], Null: true}, Union([]Constraint{onlyNull, {Low: &bounds[1]}}))
	require.Equal(t, Constraint{Low: &bounds[0], High: &bounds[2]}, Union([]Constraint{{Low: &bounds[1], High: &bounds[2]}, OneOf(integers(1))}))
}
