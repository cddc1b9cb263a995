package block

import (
	"encoding/binary"
	"math"

	"github.com/dyntab/dyntab/internal/vector"
)

// A row is a list of fields. A field is a varint that holds the column's id and
// one of these tags, and then the value.
const (
	tagNull   = iota // nothing
	tagInt           // a varint
	tagWide          // 16 bytes
	tagFloat         // 8 bytes
	tagString        // a length and that many bytes

	tagBits = 3
)

// AppendRow appends row i of rows to data.
func AppendRow(data []byte, columns []Column, rows *vector.Batch, i int) []byte {
	for c, column := range columns {
		data = AppendField(data, column.ID, rows.Columns[c].Value(i))
	}
	return data
}

// AppendField appends the value of one column to a row.
func AppendField(row []byte, id ColumnID, value vector.Value) []byte {
	header := uint64(id) << tagBits
	switch layout := value.Type.Kind.Layout(); {
	case value.Null:
		return binary.AppendUvarint(row, header|tagNull)
	case layout == vector.Strings:
		row = binary.AppendUvarint(binary.AppendUvarint(row, header|tagString), uint64(len(value.Str)))
		return append(row, value.Str...)
	case layout == vector.Floats:
		return binary.LittleEndian.AppendUint64(binary.AppendUvarint(row, header|tagFloat), math.Float64bits(value.Float))
	case value.Int.IsInt64():
		return binary.AppendVarint(binary.AppendUvarint(row, header|tagInt), int64(value.Int.Low))
	default:
		row = binary.LittleEndian.AppendUint64(binary.AppendUvarint(row, header|tagWide), value.Int.Low)
		return binary.LittleEndian.AppendUint64(row, uint64(value.Int.High))
	}
}

// Field returns the value that row holds for a column, if it holds one.
func Field(row []byte, column Column) (vector.Value, bool) {
	for len(row) > 0 {
		var f field
		if f, row = nextField(row); f.id == column.ID {
			return f.value(column.Type), true
		}
	}
	return vector.Value{}, false
}

type field struct {
	id   ColumnID
	tag  int
	body []byte
}

func nextField(row []byte) (f field, rest []byte) {
	header, row := readCount(row)
	f = field{id: ColumnID(header >> tagBits), tag: header & (1<<tagBits - 1)}
	size := 0
	switch f.tag {
	case tagInt:
		_, size = binary.Uvarint(row)
	case tagWide:
		size = 16
	case tagFloat:
		size = 8
	case tagString:
		size, row = readCount(row)
	}
	f.body = row[:size]
	return f, row[size:]
}

func (f field) value(t vector.Type) vector.Value {
	switch f.tag {
	case tagInt:
		x, _ := binary.Varint(f.body)
		return vector.IntValue(t, x)
	case tagWide:
		low, high := binary.LittleEndian.Uint64(f.body), binary.LittleEndian.Uint64(f.body[8:])
		return vector.Value{Type: t, Int: vector.Int128{High: int64(high), Low: low}}
	case tagFloat:
		return vector.Value{Type: t, Float: math.Float64frombits(binary.LittleEndian.Uint64(f.body))}
	case tagString:
		return vector.Value{Type: t, Str: string(f.body)}
	default:
		return vector.NullValue(t)
	}
}

// RowDecoder collects encoded rows into a batch.
type RowDecoder struct {
	columns []Column
	// slots maps a column's id to its place in values, or to 0 if it is not wanted.
	slots  []int
	values []vector.Value
	batch  *vector.Batch
}

// NewRowDecoder returns a decoder that keeps the given columns.
func NewRowDecoder(columns []Column) *RowDecoder {
	d := &RowDecoder{columns: columns, values: make([]vector.Value, len(columns)+1)}
	for i, column := range columns {
		d.slots = append(d.slots, make([]int, max(0, int(column.ID)+1-len(d.slots)))...)
		d.slots[column.ID] = i + 1
	}
	return d
}

// Add decodes one more row.
func (d *RowDecoder) Add(row []byte, weight int64) {
	for _, column := range d.columns {
		d.values[d.slots[column.ID]] = column.defaultValue()
	}
	for len(row) > 0 {
		var f field
		if f, row = nextField(row); int(f.id) < len(d.slots) && d.slots[f.id] != 0 {
			slot := d.slots[f.id]
			d.values[slot] = f.value(d.columns[slot-1].Type)
		}
	}
	if d.batch == nil {
		d.batch = vector.NewBatch(Types(d.columns))
	}
	for i, column := range d.columns {
		d.batch.Columns[i].Append(d.values[d.slots[column.ID]])
	}
	d.batch.Weights = append(d.batch.Weights, weight)
}

// Take returns the rows added since the last Take, or nil if there are none.
func (d *RowDecoder) Take() *vector.Batch {
	batch := d.batch
	d.batch = nil
	return batch
}
