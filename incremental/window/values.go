package window

import (
	"slices"

	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// position stands, among the fields of a value, for the row's place on the tape.
const position = -1

// values encodes the arguments of an aggregate as keys that sort in the aggregate's order.
type values struct {
	tape   *tape
	call   call
	fields []int
	types  []vector.Type
	orders []vector.Order
	// args says where each argument is among the fields.
	args []int
}

func newValues(t *tape, c call) *values {
	v, aggregate := &values{tape: t, call: c}, c.Aggregate
	add := func(field int, t vector.Type, order vector.Order) {
		v.fields, v.types, v.orders = append(v.fields, field), append(v.types, t), append(v.orders, order)
	}
	order := aggregate.Order
	switch aggregate.Function {
	case plan.Min, plan.Max:
		order = []plan.SortKey{{Column: aggregate.Args[0], Order: vector.Order{Descending: aggregate.Function == plan.Max}}}
	case plan.ListAgg, plan.ArrayAgg:
		// With no order of its own, a list takes the window's.
		if len(order) == 0 && !aggregate.Distinct && t.orderEnd > t.orderStart {
			add(position, vector.IntegerType, vector.Order{})
		}
	}
	for _, key := range order {
		add(t.fieldOf(key.Column), key.Column.Type, key.Order)
	}
	for _, arg := range aggregate.Args {
		if !slices.Contains(v.fields, t.fieldOf(arg)) {
			add(t.fieldOf(arg), arg.Type, vector.Order{})
		}
		v.args = append(v.args, slices.Index(v.fields, t.fieldOf(arg)))
	}
	return v
}

// at returns the value of a row, or nil if the aggregate skips it. Its bytes never change.
func (v *values) at(at int) []byte {
	p := v.tape.page(at)
	for len(p.values) <= v.call.index {
		p.values = append(p.values, nil)
	}
	if p.values[v.call.index] == nil {
		p.values[v.call.index] = v.encode(p)
	}
	return p.values[v.call.index][at-p.first]
}

func (v *values) encode(p *page) [][]byte {
	columns := make([]*vector.Vector, len(v.fields))
	for i, field := range v.fields {
		if field != position {
			columns[i] = v.tape.columnsOf(p)[field]
			continue
		}
		columns[i] = vector.New(vector.IntegerType, len(p.keys))
		for j := range p.keys {
			columns[i].Ints[j] = int64(p.first + j)
		}
	}
	var keys vector.Keys
	keys.Encode(columns, v.orders, len(p.keys))
	encoded := make([][]byte, len(p.keys))
	for i := range encoded {
		if v.call.Aggregate.Function == plan.First || !slices.ContainsFunc(v.args, func(arg int) bool { return columns[arg].IsNull(i) }) {
			encoded[i] = keys.At(i)
		}
	}
	return encoded
}

// decode returns the arguments in some values, with NULL for nil. It uses up the elements of encoded.
func (v *values) decode(encoded [][]byte) []*vector.Vector {
	return (&vector.Batch{Columns: vector.DecodeKeys(encoded, v.types, v.orders)}).Select(v.args).Columns
}

// asResults is decode for values whose first argument is the result.
func (v *values) asResults(encoded [][]byte) *vector.Vector {
	return v.decode(encoded)[0].As(v.call.Result.Type)
}
