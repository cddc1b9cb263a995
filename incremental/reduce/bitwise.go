package reduce

import (
	"encoding/binary"
	"math/bits"

	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// bitwise is BITAND_AGG, BITOR_AGG and BITXOR_AGG.
//
// State: the number of rows, and for each bit the number that have it set.
type bitwise struct {
	call   *plan.AggregateCall
	groups []bitCounts
}

type bitCounts struct {
	rows int64
	set  [128]int64
}

func (b *bitwise) Resize(groups int) { b.groups = resize(b.groups, groups) }

func (b *bitwise) Add(groups []int32, args []*vector.Vector, weights []int64) {
	for i, weight := range countedWeights(args, weights) {
		counts, x := &b.groups[groups[i]], args[0].Int128(i)
		counts.rows += weight
		for half, word := range [2]uint64{x.Low, uint64(x.High)} {
			for ; word != 0; word &= word - 1 {
				counts.set[64*half+bits.TrailingZeros64(word)] += weight
			}
		}
	}
}

func (b *bitwise) AppendState(dst []byte, group int32) []byte {
	counts := &b.groups[group]
	dst = binary.AppendVarint(dst, counts.rows)
	for _, set := range &counts.set {
		dst = binary.AppendVarint(dst, set)
	}
	return dst
}

func (b *bitwise) MergeState(group int32, src []byte) []byte {
	counts := &b.groups[group]
	counts.rows += takeVarint(&src)
	for bit := range counts.set {
		counts.set[bit] += takeVarint(&src)
	}
	return src
}

func (b *bitwise) Results(groups []int32) (*vector.Vector, error) {
	results := vector.New(b.call.Result.Type, len(groups))
	for i, group := range groups {
		counts := &b.groups[group]
		if counts.rows == 0 {
			results.SetNull(i)
			continue
		}
		var words [2]uint64
		for bit, set := range &counts.set {
			if b.isSet(set, counts.rows) {
				words[bit/64] |= 1 << (bit % 64)
			}
		}
		results.SetInt128(i, vector.Int128{Low: words[0], High: int64(words[1])})
	}
	return results, nil
}

func (b *bitwise) isSet(set, rows int64) bool {
	switch b.call.Function {
	case plan.BitAnd:
		return set == rows
	case plan.BitOr:
		return set > 0
	default:
		return set%2 != 0
	}
}
