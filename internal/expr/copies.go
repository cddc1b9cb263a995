package expr

import "github.com/dyntab/dyntab/internal/vector"

// Copies returns a table function that gives n rows for each input row. Its one
// column numbers them from 0. Grouping sets and UNPIVOT are built on it.
func Copies(n int) *TableCall {
	expand := func(_ []*vector.Vector, rows int, emit func([]int32, []*vector.Vector) error) error {
		for start := 0; start < rows*n; start += vector.BatchSize {
			size := min(vector.BatchSize, rows*n-start)
			source, numbers := make([]int32, size), vector.New(vector.IntegerType, size)
			for i := range size {
				source[i], numbers.Ints[i] = int32((start+i)/n), int64((start+i)%n)
			}
			if err := emit(source, []*vector.Vector{numbers}); err != nil {
				return err
			}
		}
		return nil
	}
	return &TableCall{
		Name:    "COPIES",
		Args:    []Expr{Int(int64(n))},
		Columns: []Column{{Name: "COPY", Type: vector.IntegerType}},
		Build:   func(*Env) Expander { return expand },
	}
}
