package sketch

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/twmb/murmur3"

	"github.com/dyntab/dyntab/internal/vector"
)

// The binary logarithms of the number of registers that an HLL may have.
const (
	LeastLgK   = 4
	DefaultLgK = 12
	MostLgK    = 21
)

// coupon is what Apache DataSketches keeps of a value's hash: 26 bits that pick a register, and above them a rank.
type coupon uint32

const (
	slotBits = 26
	mostRank = 63
	hashSeed = 9001
	// mostListed is the most coupons that the format keeps as a plain list.
	mostListed = 7
)

func (c coupon) rank() byte { return byte(c >> slotBits) }

// couponOf hashes a value as Apache's libraries do. They skip an empty string, whose coupon is 0.
func couponOf(value vector.Value) coupon {
	var low, high uint64
	switch kind := value.Type.Kind; {
	case kind == vector.Number && value.Int.IsInt64():
		low, high = hashWord(value.Int.Low)
	case kind == vector.Number:
		low, high = hashWord(floatBits(value.Int.Float64()))
	case kind == vector.Float:
		low, high = hashWord(floatBits(value.Float))
	case value.Str == "":
		return 0
	default:
		low, high = murmur3.SeedStringSum128(hashSeed, hashSeed, value.Str)
	}
	return coupon(min(bits.LeadingZeros64(high)+1, mostRank))<<slotBits | coupon(low&(1<<slotBits-1))
}

func hashWord(word uint64) (low, high uint64) {
	var bytes [8]byte
	binary.LittleEndian.PutUint64(bytes[:], word)
	return murmur3.SeedSum128(hashSeed, hashSeed, bytes[:])
}

// floatBits gives both zeros one pattern, and every NaN Java's.
func floatBits(f float64) uint64 {
	switch {
	case f == 0:
		return 0
	case math.IsNaN(f):
		return 0x7ff8 << 48
	default:
		return math.Float64bits(f)
	}
}

// listed is a coupon of a list, which is in the order of the least value that gave each.
type listed struct {
	coupon coupon
	order  string
}

// HLL is a HyperLogLog sketch of strings, floats or integers, in the format of Apache DataSketches.
// As it grows it is a list, then a set of coupons, and then registers. Only one of them is in use.
type HLL struct {
	lgK  int
	list []listed
	// set may repeat a coupon past its first sorted ones.
	set    []coupon
	sorted int
	// registers has the highest rank for each slot, and filled counts those that are not 0.
	registers []byte
	filled    int
}

// NewHLL returns an empty sketch that grows to 2^lgK registers.
func NewHLL(lgK int) *HLL { return &HLL{lgK: lgK} }

// mostCoupons is the number past which the format has registers.
func (h *HLL) mostCoupons() int {
	if h.lgK < 8 {
		return mostListed
	}
	return 3 << (h.lgK - 5)
}

func (h *HLL) isList() bool { return h.set == nil && h.registers == nil }

// Add implements Summary.
func (h *HLL) Add(value vector.Value, _ int64) error {
	if c := couponOf(value); h.isList() {
		h.addListed(c, string(vector.AppendKey(nil, value, vector.Order{})))
	} else {
		h.add(c)
	}
	return nil
}

func (h *HLL) addListed(c coupon, order string) {
	switch i := slices.IndexFunc(h.list, func(l listed) bool { return l.coupon == c }); {
	case c.rank() == 0:
	case i >= 0:
		h.list[i].order = min(h.list[i].order, order)
	case h.isList() && len(h.list) < mostListed:
		h.list = append(h.list, listed{c, order})
	default:
		h.add(c)
	}
}

// add takes a coupon of a sketch that is known to have too many for a list.
func (h *HLL) add(c coupon) {
	switch {
	case c.rank() == 0:
	case h.registers != nil:
		h.raise(int(c), c.rank())
	default:
		h.unlist()
		if h.set = append(h.set, c); len(h.set) > 2*h.sorted+mostListed {
			h.settle()
		}
	}
}

func (h *HLL) unlist() {
	for _, l := range h.list {
		h.set = append(h.set, l.coupon)
	}
	h.list = nil
}

// settle puts the sketch in the one form that its values call for.
func (h *HLL) settle() {
	slices.SortFunc(h.list, func(a, b listed) int { return strings.Compare(a.order, b.order) })
	slices.Sort(h.set)
	h.set = slices.Compact(h.set)
	if h.sorted = len(h.set); h.sorted > h.mostCoupons() {
		h.foldTo(h.lgK)
	}
}

// foldTo moves everything to 2^lgK registers, which may be fewer than there are.
func (h *HLL) foldTo(lgK int) {
	h.unlist()
	old := *h
	*h = HLL{lgK: lgK, registers: make([]byte, 1<<lgK)}
	for _, c := range old.set {
		h.add(c)
	}
	for slot, rank := range old.registers {
		h.raise(slot, rank)
	}
}

func (h *HLL) raise(slot int, rank byte) {
	if register := &h.registers[slot&(len(h.registers)-1)]; rank > *register {
		if *register == 0 {
			h.filled++
		}
		*register = rank
	}
}

// addRegisters takes those of another sketch. The coarser of the two decides how many are kept.
func (h *HLL) addRegisters(registers []byte) {
	if lgK := bits.Len(uint(len(registers))) - 1; h.registers == nil || lgK < h.lgK {
		h.foldTo(min(lgK, h.lgK))
	}
	for slot, rank := range registers {
		h.raise(slot, min(rank, mostRank))
	}
}

// RestsOn implements Set. With few registers filled, a lesser value may be what keeps the sketch from being a set.
func (h *HLL) RestsOn(value vector.Value) bool {
	c := couponOf(value)
	return h.filled <= h.mostCoupons() || c.rank() == h.registers[int(c)&(len(h.registers)-1)]
}

// AppendState implements Set. The state is the lengths of the three forms, and then the one in use.
func (h *HLL) AppendState(dst []byte) []byte {
	h.settle()
	for _, length := range [...]int{len(h.list), len(h.set), len(h.registers)} {
		dst = binary.AppendUvarint(dst, uint64(length))
	}
	for _, l := range h.list {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(l.coupon))
		dst = append(binary.AppendUvarint(dst, uint64(len(l.order))), l.order...)
	}
	return append(appendCoupons(dst, h.set), h.registers...)
}

// MergeState implements Set.
func (h *HLL) MergeState(src []byte) []byte {
	take := func(n int) (taken []byte) {
		taken, src = src[:n], src[n:]
		return taken
	}
	takeLength := func() int {
		length, size := binary.Uvarint(src)
		take(size)
		return int(length)
	}
	list, set, registers := takeLength(), takeLength(), takeLength()
	for range list {
		h.addListed(coupon(binary.LittleEndian.Uint32(take(4))), string(take(takeLength())))
	}
	for range set {
		h.add(coupon(binary.LittleEndian.Uint32(take(4))))
	}
	if registers > 0 {
		h.addRegisters(take(registers))
	}
	return src
}

func appendCoupons(dst []byte, coupons []coupon) []byte {
	for _, c := range coupons {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(c))
	}
	return dst
}
