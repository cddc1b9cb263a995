package vector

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var allOrders = []Order{{}, {NullsFirst: true}, {Descending: true}, {Descending: true, NullsFirst: true}}

// edgeIntegers returns the integers around every power of two, of both signs.
func edgeIntegers() []Int128 {
	edges := []Int128{Widen(221), Widen(222)}
	for power, ok := Widen(1), true; ok; power, ok = power.Add(power) {
		for _, step := range []int64{-1, 0, 1} {
			x, _ := power.Add(Widen(step))
			edges = append(edges, x, x.Neg())
		}
	}
	return edges
}

func edgeColumns() []*Vector {
	numbers, floats, texts := New(IntegerType, 0), New(FloatType, 0), New(VarcharType, 0)
	for _, x := range edgeIntegers() {
		numbers.Append(Value{Type: IntegerType, Int: x})
	}
	for _, x := range []float64{0, 1, 1.5, math.SmallestNonzeroFloat64, math.MaxFloat64, math.Inf(1), math.NaN()} {
		floats.Append(FloatValue(x))
		floats.Append(FloatValue(-x))
	}
	for _, s := range []string{"", "\x00", "\x01", "\x02", "a", "a\x00", "a\x00\x00", "a\x01", "ab", "\xfe", "\xff"} {
		texts.Append(VarcharValue(s))
		texts.Append(VarcharValue(strings.Repeat("x", 20) + s))
	}
	columns := []*Vector{numbers, floats, texts}
	for _, column := range columns {
		column.Append(NullValue(column.Type))
	}
	return columns
}

func compareBy(order Order, a, b Value) int {
	if reversed := a.Null || b.Null; reversed && order.NullsFirst || !reversed && order.Descending {
		return b.Compare(a)
	}
	return a.Compare(b)
}

// checkKeys requires that the keys of a column sort as its values do, and decode to them with a field behind.
func checkKeys(t *testing.T, column *Vector, order Order) {
	n, orders := column.Len(), []Order{order}
	var alone, followed Keys
	alone.Encode([]*Vector{column}, orders, n)
	followed.Encode([]*Vector{column, Repeat(VarcharValue("end"), n)}, orders, n)
	encoded := make([][]byte, n)
	for i := range n {
		encoded[i] = followed.At(i)
		require.Len(t, alone.At(i), KeyLength(encoded[i], []Type{column.Type}, orders))
		for j := range n {
			if a, b := column.Value(i), column.Value(j); compareBy(order, a, b) != bytes.Compare(followed.At(i), followed.At(j)) {
				t.Fatalf("%+v and %+v are out of order under %+v", a, b, order)
			}
		}
	}
	decoded := DecodeKeys(encoded, []Type{column.Type, VarcharType}, orders)
	for i := range n {
		require.Zero(t, column.Value(i).Compare(decoded[0].Value(i)), "%+v under %+v", column.Value(i), order)
		require.Equal(t, "end", decoded[1].Strings[i])
	}
}

func TestKeysSortAndDecodeAsTheirValues(t *testing.T) {
	for _, column := range edgeColumns() {
		for _, order := range allOrders {
			checkKeys(t, column, order)
		}
	}
}

func TestKeyDoesNotDependOnHowItsVectorIsHeld(t *testing.T) {
	wide := edgeColumns()[0]
	var keys Keys
	keys.Encode([]*Vector{wide}, nil, wide.Len())
	for i := range wide.Len() {
		require.Equal(t, keys.At(i), AppendKey(nil, wide.Value(i), Order{}))
	}
}

func FuzzKeys(f *testing.F) {
	f.Add(int64(0), uint64(255), int64(-1), 0.5, -0.5, "a\x00", "a", uint8(0))
	f.Add(int64(-1), uint64(0), int64(math.MinInt64), math.Inf(1), math.NaN(), "\x01", "", uint8(3))
	f.Fuzz(func(t *testing.T, high int64, low uint64, small int64, x, y float64, a, b string, order uint8) {
		for _, column := range []*Vector{
			Of(IntegerType, Value{Int: Int128{High: high, Low: low}}, IntValue(IntegerType, small), NullValue(IntegerType)),
			Of(IntegerType, IntValue(IntegerType, high), IntValue(IntegerType, small)),
			Of(FloatType, FloatValue(x), FloatValue(y), NullValue(FloatType)),
			Of(VarcharType, VarcharValue(a), VarcharValue(b), NullValue(VarcharType)),
		} {
			checkKeys(t, column, allOrders[int(order)%len(allOrders)])
		}
	})
}

func TestKeySetNumbersKeysByFirstAppearance(t *testing.T) {
	for _, column := range edgeColumns() {
		var keys Keys
		var set KeySet
		keys.Encode([]*Vector{column}, nil, column.Len())
		require.Equal(t, slices.Repeat([]int32{-1}, column.Len()), set.Find(&keys, nil))

		ids, seen := set.Add(&keys, nil), map[string]int32{}
		for i, id := range ids {
			if _, known := seen[string(keys.At(i))]; !known {
				seen[string(keys.At(i))] = int32(len(seen))
			}
			require.Equal(t, seen[string(keys.At(i))], id)
			require.Equal(t, keys.At(i), set.Key(id))
			require.Equal(t, id, set.AddKey(keys.At(i)))
		}
		require.Equal(t, ids, set.Find(&keys, nil))
		require.Equal(t, len(seen), set.Len())
	}
}
