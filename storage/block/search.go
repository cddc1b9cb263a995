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
// equal. It looks no earlier than the row from, and first about stride rows on.
func (x *Index) Search(key []byte, from, stride int) (row int, found bool) {
	for stride = max(1, stride); from+stride < x.rows && x.compare(key, from+stride) > 0; stride *= 2 {
		from += stride
	}
	row, found = sort.Find(min(stride+1, x.rows-from), func(i int) int { return x.compare(key, from+i) })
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
