package window

import (
	"bytes"
	"encoding/binary"

	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// ranking is the functions of a row's place in its partition.
//
// Carry: the number of earlier rows, or for DENSE_RANK of earlier groups of peers.
type ranking struct {
	call    call
	tape    *tape
	segment *segment
	carried int
	// The current group of peers is the groups-th of the segment.
	peersStart, peersEnd, groups int
}

func (f *ranking) compute(rows []row) (*vector.Vector, error) {
	results := vector.New(f.call.Result.Type, len(rows))
	for i, r := range rows {
		f.moveTo(r)
		switch size := r.end - r.start; f.call.Function {
		case plan.PercentRank:
			results.Floats[i] = float64(f.peersStart-r.start) / float64(max(size-1, 1))
		case plan.CumeDist:
			results.Floats[i] = float64(f.peersEnd-r.start) / float64(size)
		case plan.Ntile:
			results.Ints[i] = bucket(int64(r.at-r.start), int64(size), f.call.N)
		default:
			results.Ints[i] = f.rank(r)
		}
	}
	return results, nil
}

func (f *ranking) carries(rows []row) [][]byte {
	carries := make([][]byte, len(rows))
	for i, r := range rows {
		f.moveTo(r)
		carries[i] = binary.AppendVarint(nil, f.rank(r)-1)
	}
	return carries
}

func (f *ranking) rank(r row) int64 {
	switch f.call.Function {
	case plan.Rank:
		return int64(f.carried + f.peersStart - r.start + 1)
	case plan.DenseRank:
		return int64(f.carried + f.groups)
	default:
		return int64(f.carried + r.at - r.start + 1)
	}
}

func (f *ranking) moveTo(r row) {
	if r.segment != f.segment {
		carried, _ := binary.Varint(r.carryOf(f.call))
		f.segment, f.carried, f.peersEnd, f.groups = r.segment, int(carried), r.start, 0
	}
	if f.call.Function == plan.RowNumber || f.call.Function == plan.Ntile {
		return
	}
	for f.peersEnd <= r.at {
		f.peersStart = f.peersEnd
		f.groups++
		peers := f.tape.peers(f.tape.key(f.peersStart))
		for f.peersEnd++; f.peersEnd < r.end && bytes.HasPrefix(f.tape.key(f.peersEnd), peers); {
			f.peersEnd++
		}
	}
}

// bucket deals rows into buckets whose sizes differ by one at most, the larger first.
func bucket(index, rows, buckets int64) int64 {
	size, larger := rows/buckets, rows%buckets
	if index < larger*(size+1) {
		return index/(size+1) + 1
	}
	return (index-larger)/size + 1
}
