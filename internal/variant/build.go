package variant

import (
	"slices"
	"strings"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

// Field is one key of an object, with its value.
type Field struct {
	Key   string
	Value Value
}

// Array returns the array of the given elements. An Absent element is a hole.
func Array(elements ...Value) Value { return Value(AppendArray(nil, elements)) }

// AppendArray appends the binary form of Array(elements...) to dst.
func AppendArray(dst []byte, elements []Value) []byte {
	size := 0
	for _, element := range elements {
		size += len(element)
	}
	dst = slices.Grow(dst, size+2*len(elements)+4)
	dst = appendHeader(dst, KindArray, len(elements), size, func(i int) int { return len(elements[i]) })
	for _, element := range elements {
		dst = append(dst, element...)
	}
	return dst
}

// Object returns the object of the given fields, less those whose value is Absent.
// A repeated key is an error. It uses the slice as scratch space.
func Object(fields ...Field) (Value, error) {
	object, err := AppendObject(nil, fields)
	return Value(object), err
}

// AppendObject appends the binary form of Object(fields...) to dst.
func AppendObject(dst []byte, fields []Field) ([]byte, error) {
	fields = slices.DeleteFunc(fields, func(f Field) bool { return f.Value == Absent })
	slices.SortFunc(fields, func(a, b Field) int { return strings.Compare(a.Key, b.Key) })
	size := 0
	for i, field := range fields {
		if i > 0 && field.Key == fields[i-1].Key {
			return dst, sqlerr.New(sqlerr.Data, "duplicate field key '%s'", field.Key)
		}
		size += len(field.Key) + len(field.Value)
	}
	dst = slices.Grow(dst, size+4*len(fields)+4)
	dst = appendHeader(dst, KindObject, 2*len(fields), size, func(slot int) int {
		if slot%2 == 0 {
			return len(fields[slot/2].Key)
		}
		return len(fields[slot/2].Value)
	})
	for _, field := range fields {
		dst = append(append(dst, field.Key...), field.Value...)
	}
	return dst, nil
}

// ObjectOf is Object for a map, in which no key can repeat.
func ObjectOf(values map[string]Value) Value {
	fields := make([]Field, 0, len(values))
	for key, value := range values {
		fields = append(fields, Field{key, value})
	}
	object, _ := Object(fields...)
	return object
}
