package variant

import (
	"iter"
	"sort"
)

// An array or object is laid out as
//
//	kind, width, count, the end offset of each slot, the slots
//
// where the count and the offsets take width bytes each: the least of 1, 2 and 4
// that holds them. An array has a slot for each element. An object has two for
// each field: the key's bare text, then the value.
type slots struct {
	ends, data   string
	width, count int
}

func (v Value) slots() slots {
	width := int(v[1])
	count := readOffset(string(v[2:]), width)
	table := 2 + width
	data := table + count*width
	return slots{ends: string(v[table:data]), data: string(v[data:]), width: width, count: count}
}

func (s *slots) at(i int) string {
	start := 0
	if i > 0 {
		start = readOffset(s.ends[(i-1)*s.width:], s.width)
	}
	return s.data[start:readOffset(s.ends[i*s.width:], s.width)]
}

func readOffset(s string, width int) int {
	switch width {
	case 1:
		return int(s[0])
	case 2:
		return int(s[0]) | int(s[1])<<8
	default:
		return int(s[0]) | int(s[1])<<8 | int(s[2])<<16 | int(s[3])<<24
	}
}

// appendHeader writes all of a container that comes before its slots, which take size bytes together.
func appendHeader(dst []byte, kind Kind, count, size int, length func(slot int) int) []byte {
	width := 4
	if largest := max(count, size); largest < 1<<8 {
		width = 1
	} else if largest < 1<<16 {
		width = 2
	}
	dst = appendOffset(append(dst, byte(kind), byte(width)), count, width)
	end := 0
	for slot := range count {
		end += length(slot)
		dst = appendOffset(dst, end, width)
	}
	return dst
}

func appendOffset(dst []byte, offset, width int) []byte {
	for i := range width {
		dst = append(dst, byte(offset>>(8*i)))
	}
	return dst
}

// Len returns the number of an array's elements, holes included, or of an object's fields. It is 0 for other kinds.
func (v Value) Len() int {
	switch v.Kind() {
	case KindArray:
		return v.slots().count
	case KindObject:
		return v.slots().count / 2
	default:
		return 0
	}
}

// Index returns element i of an array, counting from 0. It is Absent for a hole,
// for an index out of range, and when v is not an array.
func (v Value) Index(i int) Value {
	if v.Kind() != KindArray {
		return Absent
	}
	elements := v.slots()
	if i < 0 || i >= elements.count {
		return Absent
	}
	return Value(elements.at(i))
}

// Field returns an object's value for key. It is Absent when there is none, and when v is not an object.
func (v Value) Field(key string) Value {
	if v.Kind() != KindObject {
		return Absent
	}
	fields := v.slots()
	count := fields.count / 2
	i := sort.Search(count, func(i int) bool { return fields.at(2*i) >= key })
	if i == count || fields.at(2*i) != key {
		return Absent
	}
	return Value(fields.at(2*i + 1))
}

// Elements yields an array's elements with their indexes, a hole as Absent. It yields nothing for other kinds.
func (v Value) Elements() iter.Seq2[int, Value] {
	return func(yield func(int, Value) bool) {
		if v.Kind() != KindArray {
			return
		}
		elements := v.slots()
		for i := range elements.count {
			if !yield(i, Value(elements.at(i))) {
				return
			}
		}
	}
}

// Fields yields an object's fields in order of key. It yields nothing for other kinds.
func (v Value) Fields() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if v.Kind() != KindObject {
			return
		}
		fields := v.slots()
		for i := 0; i < fields.count; i += 2 {
			if !yield(fields.at(i), Value(fields.at(i+1))) {
				return
			}
		}
	}
}
