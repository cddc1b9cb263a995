package storage

import (
	"context"

	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/storage/rowsort"
)

// Compare counts the rows that produce emits and a derived table lacks, and those
// that the table has beyond them. Its memory does not grow with the rows.
func (s *Snapshot) Compare(ctx context.Context, table uint64, produce func(emit func(*vector.Batch) error) error) (missing, extra int64, err error) {
	t, err := s.table(table)
	if err != nil {
		return 0, 0, err
	}
	file := s.store.newSpill()
	defer file.discard()
	difference := file.newBuffer(t.layout)
	err = produce(func(rows *vector.Batch) error { return difference.Add(ctx, withColumn(rows, t.schema.hashIDs(rows))) })
	if err != nil {
		return 0, 0, err
	}
	if err := s.scan(ctx, t, t.layout.Columns, Read{}, fillCache, func(rows *vector.Batch) error { return difference.Add(ctx, rows.Negate()) }); err != nil {
		return 0, 0, err
	}
	err = difference.Cursor(nil, nil).Each(ctx, func(rows *rowsort.Chunk) error {
		for _, weight := range rows.Weights {
			missing, extra = missing+max(weight, 0), extra+max(-weight, 0)
		}
		return nil
	})
	return missing, extra, err
}
