package plan

import "github.com/dyntab/dyntab/internal/sketch"

// NewSketch returns the sketch of no values for a call that makes one, and nil for any other.
func (c *AggregateCall) NewSketch() sketch.Summary {
	switch size := c.Constant.Int.Int64(); c.Function {
	case HLL:
		return sketch.NewHLL(int(size))
	case HLLUnion:
		return sketch.HLLUnion{HLL: sketch.NewHLL(int(size))}
	case MinHash:
		return sketch.NewMinHash(int(size))
	case TopValues:
		return sketch.NewTop(size)
	default:
		return nil
	}
}
