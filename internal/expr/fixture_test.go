package expr

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/vector"
)

// must unwraps the result of a constructor.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// table is a batch with its layout.
type table struct {
	layout []Column
	batch  vector.Batch
}

func (tb *table) add(v *vector.Vector) Column {
	column := Column{ID: ColumnID(len(tb.layout)), Name: "C", Type: v.Type}
	tb.layout = append(tb.layout, column)
	tb.batch = vector.Batch{Columns: append(tb.batch.Columns, v), Weights: vector.Ones(v.Len())}
	return column
}

// column adds a column from the text of its values.
func (tb *table) column(t vector.Type, values ...string) Column {
	texts := &vector.Vector{Type: vector.VarcharType, Strings: values}
	for i, value := range values {
		if value == "NULL" {
			texts.SetNull(i)
		}
	}
	return tb.add(must(CastVector(texts, t, nil)))
}

func (tb *table) compute(e Expr) (*vector.Vector, error) {
	return must(Compile(e, tb.layout, nil))(&tb.batch)
}

func (tb *table) texts(t *testing.T, e Expr) []string {
	t.Helper()
	v, err := tb.compute(e)
	require.NoError(t, err, String(e))
	texts := make([]string, v.Len())
	for i := range texts {
		texts[i] = Display(v.Value(i), nil)
	}
	return texts
}

func number(text string) Expr { return must(ParseNumber(text)) }
