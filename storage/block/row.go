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
		if v := rows.Columns[c]; v.Ints != nil && v.High == nil && !v.IsNull(i) {
			data = appendInt(data, column.ID, v.Ints[i])
		} else {
			data = AppendField(data, column.ID, v.Value(i))
		}
	}
	return data
}

// AppendField appends the value of one column to a row.
func AppendField(row []byte, id ColumnID, value vector.Value) []byte {
	header := uint64(id) << tagBits
	switch layout := value.Type.Kind.Layout(); {
	case value.Null:
		return binary.AppendUvarint(row, header+tagNull)
	case layout == vector.Strings:
		row = binary.AppendUvarint(binary.AppendUvarint(row, header+tagString), uint64(len(value.Str)))
		return append(row, value.Str...)
	case layout == vector.Floats:
		return binary.LittleEndian.AppendUint64(binary.AppendUvarint(row, header+tagFloat), math.Float64bits(value.Float))
	case value.Int.IsInt64():
		return appendInt(row, id, value.Int.Int64())
	default:
		row = binary.LittleEndian.AppendUint64(binary.AppendUvarint(row, header+tagWide), value.Int.Low)
		return binary.LittleEndian.AppendUint64(row, uint64(value.Int.High))
	}
}

func appendInt(row []byte, id ColumnID, x int64) []byte {
	return binary.AppendVarint(binary.AppendUvarint(row, uint64(id)<<tagBits+tagInt), x)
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
	// wanted lists each column once, and slots maps a column's id to its place there plus 1, or to 0.
	wanted []Column
	slots  []int
	// order holds the place in wanted of each column that was asked for.
	order []int

	// rows has room for more than the n rows that were added.
	rows *vector.Batch
	n    int
	// filled holds, for each wanted column, the last row to have had a field for it.
	filled []int
}

// NewRowDecoder returns a decoder that keeps the given columns.
func NewRowDecoder(columns []Column) *RowDecoder {
	d := &RowDecoder{}
	for _, column := range columns {
		d.slots = append(d.slots, make([]int, max(0, int(column.ID)+1-len(d.slots)))...)
		if d.slots[column.ID] == 0 {
			d.wanted = append(d.wanted, column)
			d.slots[column.ID] = len(d.wanted)
		}
		d.order = append(d.order, d.slots[column.ID]-1)
	}
	d.filled = make([]int, len(d.wanted))
	return d
}

// Add decodes one more row.
func (d *RowDecoder) Add(row []byte, weight int64) {
	d.makeRoom()
	at, missing := d.n, len(d.wanted)
	d.rows.Weights[at] = weight
	for d.n++; missing > 0 && len(row) > 0; {
		var f field
		if f, row = nextField(row); int(f.id) < len(d.slots) && d.slots[f.id] != 0 {
			slot := d.slots[f.id] - 1
			f.store(d.rows.Columns[slot], at)
			d.filled[slot], missing = d.n, missing-1
		}
	}
	for slot := 0; missing > 0; slot++ {
		if d.filled[slot] != d.n {
			d.rows.Columns[slot].Set(at, d.wanted[slot].defaultValue())
			missing--
		}
	}
}

func (f field) store(column *vector.Vector, at int) {
	if f.tag == tagInt && column.High == nil {
		column.Ints[at], _ = binary.Varint(f.body)
	} else {
		column.Set(at, f.value(column.Type))
	}
}

func (d *RowDecoder) makeRoom() {
	if d.rows == nil {
		d.rows = vector.NewBatch(Types(d.wanted))
	}
	if d.n < d.rows.Len() {
		return
	}
	more := max(4, d.n)
	d.rows.Weights = append(d.rows.Weights, make([]int64, more)...)
	for _, column := range d.rows.Columns {
		column.Grow(more)
	}
}

// Take returns the rows added since the last Take, or nil if there are none.
func (d *RowDecoder) Take() *vector.Batch {
	if d.n == 0 {
		return nil
	}
	rows := d.rows.Slice(0, d.n).Select(d.order)
	d.rows, d.n = nil, 0
	clear(d.filled)
	return rows
}
