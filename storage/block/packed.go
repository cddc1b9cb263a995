package block

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// padding follows a block, so that its last value too can be loaded as a whole word.
const padding = 8

// packed is integers in frame-of-reference form: each is base plus an unsigned
// difference of width bytes. Equal integers have width 0 and take no room.
type packed struct {
	base  int64
	width int
	mask  uint64
	data  []byte // runs on to the end of the block
}

func appendPacked(data []byte, values []int64) []byte {
	var low, high int64
	if len(values) > 0 {
		low, high = minMax(values)
	}
	width := (bits.Len64(uint64(high-low)) + 7) / 8
	data = append(binary.AppendVarint(data, low), byte(width))
	if width == 0 {
		return data
	}
	start, size := len(data), width*len(values)
	data = slices.Grow(data, size+padding)
	body := data[start : start+size+padding]
	for i, value := range values {
		binary.LittleEndian.PutUint64(body[i*width:], uint64(value-low))
	}
	return data[:start+size]
}

func minMax(values []int64) (low, high int64) {
	low, high = values[0], values[0]
	for _, value := range values {
		low, high = min(low, value), max(high, value)
	}
	return low, high
}

func readPacked(data []byte, n int) (p packed, rest []byte) {
	base, size := binary.Varint(data)
	width := int(data[size])
	p = packed{base: base, width: width, mask: 1<<(8*uint(width)) - 1, data: data[size+1:]}
	return p, p.data[n*width:]
}

func (p *packed) at(i int) int64 {
	return p.base + int64(binary.LittleEndian.Uint64(p.data[i*p.width:])&p.mask)
}

func (p *packed) decode(out []int64, spans []Span) {
	for _, span := range spans {
		p.decodeFrom(out[span.To:span.To+span.End-span.Start], span.Start)
	}
}

// decodeFloatsFrom takes the integers for the bits of floats.
func (p *packed) decodeFloatsFrom(out []float64, start int) {
	base, width, mask, data := uint64(p.base), p.width, p.mask, p.data[start*p.width:]
	for i := range out {
		at := i * width
		out[i] = math.Float64frombits(base + binary.LittleEndian.Uint64(data[at:at+8:at+8])&mask)
	}
}

func (p *packed) decodeFrom(out []int64, start int) {
	base, width, mask, data := p.base, p.width, p.mask, p.data[start*p.width:]
	switch width {
	case 0:
		for i := range out {
			out[i] = base
		}
	case 1:
		for i, difference := range data[:len(out)] {
			out[i] = base + int64(difference)
		}
	default:
		for i := range out {
			at := i * width
			out[i] = base + int64(binary.LittleEndian.Uint64(data[at:at+8:at+8])&mask)
		}
	}
}
