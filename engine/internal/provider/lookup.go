package provider

import (
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/vector"
)

// The executor joins on a key by a seek for each row, and cannot tell beforehand how many there will be.
// So a statement counts its seeks, and reads the table into memory once they have cost as much as that.

// rowsPerSeek is about how many rows can be read into memory in the time of one seek.
const rowsPerSeek = 50

// lookupKind is a table, and how many of its key's columns are given.
type lookupKind struct {
	table catalog.ID
	width int
}

type lookups struct {
	seeks int64
	rows  map[string][][]vector.Value
}

// remembered returns the rows that have the one value that the constraints give a key, if they are in memory.
func (s *Statement) remembered(k *key, constraints map[uint32]vector.Constraint) (rows [][]vector.Value, found bool, _ error) {
	if k == nil {
		return nil, false, nil
	}
	t, kind := k.table, lookupKind{table: k.table.object.ID}
	var wanted []byte
	for _, position := range k.positions {
		constraint := constraints[uint32(t.columns[position].ID)]
		if len(constraint.Points) != 1 || constraint.Null {
			break
		}
		wanted = vector.AppendKey(wanted, constraint.Points[0], vector.Order{})
		kind.width++
	}
	if kind.width == 0 {
		return nil, false, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	known := s.lookups[kind]
	if known.seeks++; known.rows == nil && known.seeks > 1+t.rows/rowsPerSeek && t.rows*int64(len(t.columns)) <= maxRememberedValues {
		known.rows = map[string][][]vector.Value{}
		err := s.access.Scan(t.object, nil, func(batch *vector.Batch) error {
			for i := range batch.Len() {
				var value []byte
				row := batch.Row(i)
				for _, position := range k.positions[:kind.width] {
					value = vector.AppendKey(value, row[position], vector.Order{})
				}
				known.rows[string(value)] = append(known.rows[string(value)], row)
			}
			return nil
		})
		if err != nil {
			return nil, false, err
		}
	}
	s.lookups[kind] = known
	return known.rows[string(wanted)], known.rows != nil, nil
}

// maxRememberedValues keeps a table in memory to a few hundred megabytes.
const maxRememberedValues = 4 << 20

// forgetLookups follows a move to a newer snapshot.
func (s *Statement) forgetLookups() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.lookups)
}
