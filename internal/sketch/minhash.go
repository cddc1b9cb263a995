package sketch

import (
	"encoding/binary"
	"slices"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/variant"
	"github.com/dyntab/dyntab/internal/vector"
)

// MostHashes bounds the size of a MinHash.
const MostHashes = 1024

// A hash has 53 bits, so that any reader of JSON keeps it whole. The empty set has the greatest.
const (
	hashBits     = 53
	greatestHash = 1<<hashBits - 1
)

// MinHash has the least value that each of some hash functions takes on a set. Its values are 64-bit hashes already.
type MinHash []int64

// NewMinHash returns the sketch of the empty set.
func NewMinHash(hashes int) MinHash { return slices.Repeat(MinHash{greatestHash}, hashes) }

// nthHash is output n of the generator SplitMix64, started from a seed.
func nthHash(seed uint64, n int) int64 {
	x := seed + uint64(n+1)*0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return int64((x ^ x>>31) >> (64 - hashBits))
}

// Add implements Summary.
func (m MinHash) Add(value vector.Value, _ int64) error {
	for i := range m {
		m[i] = min(m[i], nthHash(value.Int.Low, i))
	}
	return nil
}

// RestsOn implements Set.
func (m MinHash) RestsOn(value vector.Value) bool {
	for i, least := range m {
		if least == nthHash(value.Int.Low, i) {
			return true
		}
	}
	return false
}

// AppendState implements Set.
func (m MinHash) AppendState(dst []byte) []byte {
	for _, least := range m {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(least))
	}
	return dst
}

// MergeState implements Set.
func (m MinHash) MergeState(src []byte) []byte {
	for i := range m {
		m[i], src = min(m[i], int64(binary.LittleEndian.Uint64(src))), src[8:]
	}
	return src
}

// Result implements Summary.
func (m MinHash) Result() (string, error) { return string(m.object()), nil }

func (m MinHash) object() variant.Value {
	state := make([]variant.Value, len(m))
	for i, least := range m {
		state[i] = variant.Int(least)
	}
	return minHashKind.object(state)
}

// spread returns the least and the greatest value at each place of an array of sketches.
func spread(sketches variant.Value) (least, greatest MinHash, err error) {
	for n, object := range sketches.Elements() {
		state, err := minHashKind.state(object)
		switch {
		case err != nil || state.Len() == 0:
			return nil, nil, minHashKind.invalid()
		case n == 0:
			least, greatest = make(MinHash, state.Len()), make(MinHash, state.Len())
		case state.Len() != len(least):
			return nil, nil, sqlerr.New(sqlerr.Data, "MinHash states must be of equal length, and these have %d and %d hashes", len(least), state.Len())
		}
		for i, element := range state.Elements() {
			hash, ok := natural(element)
			if !ok {
				return nil, nil, minHashKind.invalid()
			}
			if n == 0 || hash < least[i] {
				least[i] = hash
			}
			greatest[i] = max(greatest[i], hash)
		}
	}
	return least, greatest, nil
}

// CombineMinHashes returns the sketch of the union of the sets behind an array of one sketch or more.
func CombineMinHashes(sketches variant.Value) (variant.Value, error) {
	least, _, err := spread(sketches)
	return least.object(), err
}

// Similarity estimates what share of that union is in all the sets.
func Similarity(sketches variant.Value) (float64, error) {
	least, greatest, err := spread(sketches)
	agreed := 0
	for i := range least {
		if least[i] == greatest[i] {
			agreed++
		}
	}
	return float64(agreed) / float64(len(least)), err
}
