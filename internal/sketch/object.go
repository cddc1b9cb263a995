package sketch

import (
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/variant"
)

// objectKind is the "type" of a sketch that is an OBJECT.
type objectKind string

const (
	minHashKind objectKind = "minhash"
	digestKind  objectKind = "tdigest"
	topKind     objectKind = "approx_top_k"
)

func (k objectKind) object(state []variant.Value, fields ...variant.Field) variant.Value {
	object, _ := variant.Object(append(fields, // No key repeats.
		variant.Field{Key: "state", Value: variant.Array(state...)},
		variant.Field{Key: "type", Value: variant.String(string(k))},
		variant.Field{Key: "version", Value: variant.Int(1)},
	)...)
	return object
}

// state returns the array that a sketch holds.
func (k objectKind) state(object variant.Value) (variant.Value, error) {
	state := object.Field("state")
	if object.Field("type") != variant.String(string(k)) || state.Kind() != variant.KindArray {
		return variant.Absent, k.invalid()
	}
	return state, nil
}

func (k objectKind) invalid() error {
	return sqlerr.New(sqlerr.Data, "the value is not a valid state of type '%s'", string(k))
}

// natural reads a whole number that is not negative.
func natural(value variant.Value) (int64, bool) {
	if value.Kind() != variant.KindNumber {
		return 0, false
	}
	n, scale := value.Number()
	return n.Int64(), scale == 0 && n.IsInt64() && n.Sign() >= 0
}
