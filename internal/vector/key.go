package vector

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strings"
)

// A key is its fields one after another. A field starts with a tag, and no field
// is a prefix of another, so keys can be joined, and cut between fields.
//
//	NULL     0xFF, or 0x00 to sort first
//	integer  0 to 221 in the tag itself; else a tag for sign and length, then that many bytes
//	float    tagValue, then 8 bytes; there is one zero and one NaN
//	string   tagValue, the bytes with 0x00 and 0x01 escaped by 0x01, then 0x00
//
// A descending field has every bit flipped. This form is stored, so never change it.
const (
	tagNullFirst = 0x00
	tagValue     = 0x01
	tagZero      = 0x11 // a negative integer of n bytes has tagZero-n
	tagLastSmall = 0xEE // a positive integer of n bytes has tagLastSmall+n
	tagNullLast  = 0xFF

	stringEnd    = 0x00
	stringEscape = 0x01
)

// Order says how one field of a key sorts. The zero Order is ascending with NULL last.
type Order struct {
	Descending bool
	NullsFirst bool
}

// orderAt lets a list of orders stop short of the fields, which then sort the default way.
func orderAt(orders []Order, field int) Order {
	if field < len(orders) {
		return orders[field]
	}
	return Order{}
}

// Keys holds the encoded rows of one batch. The zero Keys is ready to use, and
// Encode reuses its memory.
type Keys struct {
	// Each row has room for its longest encoding and 8 bytes more, so that
	// integers are written, and short keys read, a word at a time.
	data         []byte
	starts, ends []int
	fieldStarts  []int
}

// Len returns the number of keys.
func (k *Keys) Len() int { return len(k.starts) }

// At returns the key of row i. It is valid until the next Encode.
func (k *Keys) At(i int) []byte { return k.data[k.starts[i]:k.ends[i]:k.ends[i]] }

// Encode replaces the keys with those of the n rows of columns. Columns beyond
// the end of orders take the zero Order.
func (k *Keys) Encode(columns []*Vector, orders []Order, n int) {
	k.layOut(columns, n)
	for c, column := range columns {
		order := orderAt(orders, c)
		if order.Descending {
			k.fieldStarts = append(k.fieldStarts[:0], k.ends...)
		}
		k.encodeColumn(column, order)
		if order.Descending {
			for i, start := range k.fieldStarts {
				flip(k.data[start:k.ends[i]])
			}
		}
	}
}

func (k *Keys) layOut(columns []*Vector, n int) {
	k.starts, k.ends = slices.Grow(k.starts[:0], n)[:n], slices.Grow(k.ends[:0], n)[:n]
	sizes, fixed := k.ends, 8
	clear(sizes)
	for _, column := range columns {
		switch {
		case column.Strings != nil:
			for i, s := range column.Strings[:n] {
				sizes[i] += 2*len(s) + 2
			}
		case column.High != nil:
			fixed += 17
		default:
			fixed += 9
		}
	}
	total := 0
	for i, size := range sizes {
		k.starts[i], k.ends[i] = total, total
		total += size + fixed
	}
	k.data = slices.Grow(k.data[:0], total)[:total]
}

func (k *Keys) encodeColumn(column *Vector, order Order) {
	data, ends := k.data, k.ends
	if column.Ints != nil && column.High == nil && column.Nulls == nil {
		for i, x := range column.Ints[:len(ends)] {
			ends[i] += putInt64(data[ends[i]:], x)
		}
		return
	}
	nullTag, layout := order.nullTag(), column.Type.Kind.Layout()
	for i, end := range ends {
		switch {
		case column.IsNull(i):
			data[end] = nullTag
			ends[i]++
		case layout == Strings:
			ends[i] += putString(data[end:], column.Strings[i])
		case layout == Floats:
			ends[i] += putFloat(data[end:], column.Floats[i])
		default:
			ends[i] += putInt128(data[end:], column.Int128(i))
		}
	}
}

// AppendKey appends the encoding of one value to key. It may overwrite any of key's spare capacity.
func AppendKey(key []byte, value Value, order Order) []byte {
	const longestFixed = 17 + 8 // Integers are written a word at a time.
	key = slices.Grow(key, longestFixed+2*len(value.Str))
	field, size := key[len(key):cap(key)], 1
	switch layout := value.Type.Kind.Layout(); {
	case value.Null:
		field[0] = order.nullTag()
	case layout == Strings:
		size = putString(field, value.Str)
	case layout == Floats:
		size = putFloat(field, value.Float)
	default:
		size = putInt128(field, value.Int)
	}
	if order.Descending {
		flip(field[:size])
	}
	return key[:len(key)+size]
}

// nullTag returns the tag of NULL, before any flip.
func (o Order) nullTag() byte {
	if o.NullsFirst != o.Descending {
		return tagNullFirst
	}
	return tagNullLast
}

func putInt64(field []byte, x int64) int {
	if uint64(x) <= tagLastSmall-tagZero {
		field[0] = byte(tagZero + x)
		return 1
	}
	length := (bits.Len64(uint64(x^x>>63)|1) + 7) / 8
	field[0] = integerTag(x < 0, length)
	binary.BigEndian.PutUint64(field[1:], uint64(x)<<(64-8*length))
	return 1 + length
}

func putInt128(field []byte, x Int128) int {
	if x.IsInt64() {
		return putInt64(field, x.Int64())
	}
	// At least 9 bytes, so that a length of 8 always means an int64.
	highLength := (bits.Len64(uint64(x.High^x.High>>63)|1) + 7) / 8
	field[0] = integerTag(x.High < 0, 8+highLength)
	binary.BigEndian.PutUint64(field[1:], uint64(x.High)<<(64-8*highLength))
	binary.BigEndian.PutUint64(field[1+highLength:], x.Low)
	return 9 + highLength
}

func integerTag(negative bool, length int) byte {
	if negative {
		return byte(tagZero - length)
	}
	return byte(tagLastSmall + length)
}

func putFloat(field []byte, x float64) int {
	var ordered uint64
	switch {
	case math.IsNaN(x):
		ordered = math.MaxUint64
	case x < 0:
		ordered = ^math.Float64bits(x)
	default:
		ordered = math.Float64bits(x) | 1<<63
	}
	field[0] = tagValue
	binary.BigEndian.PutUint64(field[1:], ordered)
	return 9
}

func putString(field []byte, s string) int {
	const worthSearching = 16
	field[0] = tagValue
	end := 1
	if len(s) >= worthSearching && strings.IndexByte(s, stringEnd) < 0 && strings.IndexByte(s, stringEscape) < 0 {
		end += copy(field[1:], s)
		s = ""
	}
	for i := range len(s) {
		c := s[i]
		if c <= stringEscape {
			field[end] = stringEscape
			end++
			c++
		}
		field[end] = c
		end++
	}
	field[end] = stringEnd
	return end + 1
}

func flip(field []byte) {
	for i := range field {
		field[i] = ^field[i]
	}
}
