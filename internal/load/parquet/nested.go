package parquet

import (
	"io"
	"strings"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/dyntab/dyntab/internal/variant"
	"github.com/dyntab/dyntab/internal/vector"
)

type shape uint8

const (
	primitive shape = iota
	structure
	// wrapper is a group that stands for its one child, as both outer levels of a list do.
	wrapper
	// dictionary is a map, whose one child repeats a key and a value.
	dictionary
	// pair is that child.
	pair
)

// node is a part of a file's schema. It puts values together from the levels of its
// leaves, as in Dremel (Melnik et al., VLDB 2010).
type node struct {
	name     string
	shape    shape
	repeated bool
	// The node is present at a definition level of at least definition, and
	// if it is repeated, a repetition level of repetition starts its next element.
	definition, repetition int16
	children               []*node
	leaves                 []*leaf
}

// newNode numbers the leaves from *leaves on.
func newNode(layout *schema.Schema, written schema.Node, parent node, leaves *int) *node {
	n := &node{
		name: written.Name(), repeated: written.RepetitionType() == parquet.Repetitions.Repeated,
		definition: parent.definition, repetition: parent.repetition,
	}
	if written.RepetitionType() != parquet.Repetitions.Required {
		n.definition++
	}
	if n.repeated {
		n.repetition++
	}
	group, isGroup := written.(*schema.GroupNode)
	if !isGroup {
		n.leaves = []*leaf{{index: *leaves, defined: n.definition, decoding: decodingOf(layout.Column(*leaves))}}
		*leaves++
		return n
	}
	n.shape = shapeOf(group, parent)
	for i := range group.NumFields() {
		child := newNode(layout, group.Field(i), *n, leaves)
		n.children, n.leaves = append(n.children, child), append(n.leaves, child.leaves...)
	}
	if _, encoded := group.LogicalType().(schema.VariantLogicalType); encoded {
		n.leaves[0].decoding = decoding{unsupported: "VARIANT"}
	}
	return n
}

// shapeOf follows the format's rules for lists and maps, those for older writers included.
func shapeOf(group *schema.GroupNode, parent node) shape {
	single := group.NumFields() == 1
	repeats := single && group.Field(0).RepetitionType() == parquet.Repetitions.Repeated
	switch annotation := group.ConvertedType(); {
	case parent.shape == dictionary:
		return pair
	case repeats && annotation == schema.ConvertedTypes.List:
		return wrapper
	case repeats && (annotation == schema.ConvertedTypes.Map || annotation == schema.ConvertedTypes.MapKeyValue):
		return dictionary
	case single && parent.shape == wrapper && group.RepetitionType() == parquet.Repetitions.Repeated &&
		group.Name() != "array" && !strings.HasSuffix(group.Name(), "_tuple"):
		return wrapper
	default:
		return structure
	}
}

func (n *node) sqlType() vector.Type {
	switch {
	case n.repeated || n.shape == wrapper:
		return vector.ArrayType
	case n.shape == primitive:
		return n.leaves[0].sqlType
	default:
		return vector.ObjectType
	}
}

// read returns a field's next rows.
func (n *node) read(rows int) (*vector.Vector, error) {
	if n.shape == primitive && !n.repeated {
		leaf := n.leaves[0]
		if err := leaf.fill(rows); err != nil {
			return nil, err
		}
		if leaf.values.Len() < rows {
			return nil, io.ErrUnexpectedEOF
		}
		return leaf.values, nil
	}
	column := vector.New(n.sqlType(), rows)
	for i := range rows {
		value, err := n.value()
		if err != nil {
			return nil, err
		}
		column.Set(i, vector.Value{Null: value == variant.Null, Str: string(value)})
	}
	return column, nil
}

// value takes the node's next value: null, one element, or an array of them.
func (n *node) value() (variant.Value, error) {
	first := n.leaves[0]
	if err := first.need(); err != nil {
		return variant.Absent, err
	}
	if first.definitions[first.next] < n.definition {
		return n.skip()
	}
	if !n.repeated {
		return n.element()
	}
	var elements []variant.Value
	for more := true; more && (elements == nil || first.repetitions[first.next] == n.repetition); {
		element, err := n.element()
		if err == nil {
			more, err = first.more()
		}
		if err != nil {
			return variant.Absent, err
		}
		elements = append(elements, element)
	}
	return variant.Array(elements...), nil
}

func (l *leaf) need() error {
	more, err := l.more()
	if err == nil && !more {
		return io.ErrUnexpectedEOF
	}
	return err
}

// skip takes the entries of a node that is not present. Each leaf should have one, but
// for a NULL array of a fixed size, DuckDB writes one for each element.
func (n *node) skip() (variant.Value, error) {
	absent, outer := variant.Null, n.repetition
	if n.repeated {
		absent, outer = variant.Array(), n.repetition-1
	}
	for _, leaf := range n.leaves {
		err := leaf.need()
		for more := err == nil; more; more = more && leaf.repetitions[leaf.next] > outer {
			leaf.next++
			more, err = leaf.more()
		}
		if err != nil {
			return variant.Absent, err
		}
	}
	return absent, nil
}

func (n *node) element() (variant.Value, error) {
	if n.shape == primitive {
		leaf := n.leaves[0]
		leaf.next++
		if leaf.values.IsNull(leaf.next - 1) {
			return variant.Null, nil
		}
		return variant.FromVector(leaf.values, leaf.next-1), nil
	}
	fields := make([]variant.Field, len(n.children))
	for i, child := range n.children {
		value, err := child.value()
		if err != nil {
			return variant.Absent, err
		}
		fields[i] = variant.Field{Key: child.name, Value: value}
	}
	switch n.shape {
	case wrapper:
		return fields[0].Value, nil
	case pair:
		return variant.Array(fields[0].Value, append(fields, variant.Field{Value: variant.Null})[1].Value), nil
	case dictionary:
		pairs := fields[0].Value
		fields = fields[:0]
		for _, entry := range pairs.Elements() {
			fields = append(fields, variant.Field{Key: entry.Index(0).Unquoted(), Value: entry.Index(1)})
		}
	}
	return variant.Object(fields...)
}
