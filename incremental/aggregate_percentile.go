package incremental

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/dyntab/dyntab/incremental/reduce"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
	"github.com/dyntab/dyntab/storage/arrangement"
)

// percentile is MEDIAN and the exact percentiles. It keeps a bookmark in each
// group's values where the result was last found. A change of n rows moves the
// result at most n rows from there, so that is all it reads.
type percentile struct {
	call   *plan.AggregateCall
	values *groupValues
	field  int
}

// bookmark is a place among a group's values. No value need be at key.
type bookmark struct {
	key []byte
	// rank is the number of rows before key, and rows the number in the group.
	rank, rows int64
}

func (p *percentile) update(touched *touchedGroups) (before, after *vector.Vector, err error) {
	marks := make([]bookmark, len(touched.keys))
	for group, key := range touched.keys {
		marks[group].key = key
	}
	for _, group := range touched.existed {
		marks[group], touched.stored[group] = cutBookmark(touched.stored[group])
	}
	if before, err = p.read(p.values.Before(), touched.keys, touched.existed, marks); err != nil {
		return nil, nil, err
	}
	changes := p.values.changes(p.call)
	for group, key := range touched.keys {
		changes.each(key, marks[group].note)
	}
	after, err = p.read(p.values.After(), touched.keys, touched.exists, marks)
	for _, group := range touched.exists {
		touched.states[group] = marks[group].append(touched.states[group])
	}
	return before, after, errors.Join(err, changes.err())
}

// read computes the result of each listed group, and moves its bookmark there.
func (p *percentile) read(cursor *arrangement.Cursor, keys [][]byte, groups []int32, marks []bookmark) (*vector.Vector, error) {
	places, neighbours := make([]reduce.Percentile, len(groups)), make([][]byte, 2*len(groups))
	for i, group := range groups {
		if mark := &marks[group]; mark.rows > 0 {
			places[i] = reduce.PercentileOf(p.call, mark.rows)
			neighbours[2*i] = p.moveTo(cursor, keys[group], mark, places[i].Low)
			neighbours[2*i+1] = p.moveTo(cursor, keys[group], mark, places[i].High)
		}
	}
	values, results := p.values.field(neighbours, p.field, p.call.Args[0]), vector.New(p.call.Result.Type, len(groups))
	for i := range groups {
		if values.IsNull(2 * i) {
			results.SetNull(i)
			continue
		}
		result, err := places[i].Result(values.Value(2*i), values.Value(2*i+1))
		if err != nil {
			return nil, err
		}
		results.Set(i, result)
	}
	return results, cursor.Err()
}

// moveTo moves a bookmark to the value that holds the row of the given rank, and returns its key.
func (p *percentile) moveTo(cursor *arrangement.Cursor, group []byte, mark *bookmark, rank int64) []byte {
	rowsHere := func() int64 {
		if p.call.Distinct {
			return 1
		}
		return cursor.Weight()
	}
	if rank < mark.rank {
		for ok := cursor.SeekBeforeWithin(group, mark.key); ok && rank < mark.rank; ok = cursor.Prev() {
			mark.key, mark.rank = cursor.Key(), mark.rank-rowsHere()
		}
		return mark.key
	}
	for ok := cursor.SeekWithin(group, mark.key); ok; ok = cursor.Next() {
		if mark.key = cursor.Key(); rank < mark.rank+rowsHere() {
			break
		}
		mark.rank += rowsHere()
	}
	return mark.key
}

// note accounts for a change in the weight of one value.
func (b *bookmark) note(key []byte, weight int64) {
	b.rows += weight
	if bytes.Compare(key, b.key) < 0 {
		b.rank += weight
	}
}

func (b *bookmark) append(state []byte) []byte {
	for _, number := range [...]int64{b.rank, b.rows, int64(len(b.key))} {
		state = binary.AppendVarint(state, number)
	}
	return append(state, b.key...)
}

func cutBookmark(state []byte) (mark bookmark, rest []byte) {
	mark.rank, state = cutVarint(state)
	mark.rows, state = cutVarint(state)
	length, state := cutVarint(state)
	mark.key = state[:length]
	return mark, state[length:]
}
