package block

import (
	"bytes"
	"sort"

	"github.com/dyntab/dyntab/internal/vector"
)

// Index finds rows in a block that is in key order, without decoding it.
type Index struct {
	rows    int
	columns []columnReader
	field   []byte
	stride  int // how far the last search went
}

// Index returns an index over the given key columns, by which the rows must be sorted.
func (b Block) Index(key []Column) *Index {
	index := &Index{rows: b.rows, columns: make([]columnReader, len(key))}
	for i, column := range key {
		index.columns[i] = b.column(column)
	}
	return index
}

// Search returns the first row whose key is at least key, and whether it is
// equal. It looks no earlier than the row from, and is quick if the answer is near it.
func (x *Index) Search(key []byte, from int) (row int, found bool) {
	start, step := from, max(1, x.stride)
	for from+step < x.rows && x.compare(key, from+step) > 0 {
		from, step = from+step, 4*step
	}
	row, found = sort.Find(min(step+1, x.rows-from), func(i int) int { return x.compare(key, from+i) })
	x.stride = from + row - start
	return from + row, found
}

// compare encodes only as many fields of the row's key as it takes to decide.
func (x *Index) compare(key []byte, row int) int {
	for i := range x.columns {
		x.field = vector.AppendKey(x.field[:0], x.columns[i].value(row), vector.Order{})
		size := min(len(key), len(x.field))
		if order := bytes.Compare(key[:size], x.field); order != 0 {
			return order
		}
		key = key[size:]
	}
	return len(key)
}
