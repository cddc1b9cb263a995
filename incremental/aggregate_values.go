package incremental

import (
	"errors"
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
	"github.com/dyntab/dyntab/storage/arrangement"
)

// groupValues keeps each group's values in order, for the calls that a running
// state cannot serve. Calls that would keep the same share one.
//
// State: group, the call's order, its other arguments -> number of rows.
type groupValues struct {
	arranger
	// required are the positions in the input of the columns in which NULL skips a row.
	required []int
}

// valuesFor returns the values of call sorted by order, and where its arguments are among their fields.
func (a *aggregate) valuesFor(call *plan.AggregateCall, order []plan.SortKey) (values *groupValues, args []int, err error) {
	fields, orders := slices.Clone(a.node.Keys), make([]vector.Order, len(a.node.Keys))
	for _, key := range order {
		fields, orders = append(fields, key.Column), append(orders, key.Order)
	}
	for _, arg := range call.Args {
		if plan.Position(fields, arg.ID) < 0 {
			fields, orders = append(fields, arg), append(orders, vector.Order{})
		}
	}
	values = &groupValues{arranger: arranger{keyLayout: newKeyLayout(a.columns, fields, orders)}}
	if call.Function == plan.User {
		values.required = values.positions[len(a.node.Keys):][:len(order)]
	} else if call.Function != plan.First {
		values.required = positions(a.columns, call.Args)
	}
	args = positions(fields, call.Args)
	if i := slices.IndexFunc(a.values, values.keepsSameAs); i >= 0 {
		return a.values[i], args, nil
	}
	a.values = append(a.values, values)
	values.Arrangement, err = a.x.arrangement()
	return values, args, err
}

func (v *groupValues) keepsSameAs(other *groupValues) bool {
	return slices.Equal(v.positions, other.positions) && slices.Equal(v.orders, other.orders) && slices.Equal(v.required, other.required)
}

// addCounted adds the rows of an input batch that the calls do not skip.
func (v *groupValues) addCounted(batch *vector.Batch) error {
	if whole, holed := splitByNulls(batch, v.required); len(holed) > 0 {
		batch = batch.Gather(whole)
	}
	return v.add(batch)
}

// field decodes one field of the keys as a result column. A nil key gives NULL.
func (l *keyLayout) field(keys [][]byte, field int, result expr.Column) *vector.Vector {
	return vector.DecodeKeys(keys, l.types[:field+1], l.orders)[field].As(result.Type)
}

// valueChanges reads the change in some groups' values, as one call counts them.
type valueChanges struct {
	change, before *arrangement.Cursor
	distinct       bool
}

func (v *groupValues) changes(call *plan.AggregateCall) *valueChanges {
	return &valueChanges{change: v.Change(), before: v.Before(), distinct: call.Distinct}
}

// each calls visit for each of a group's values whose weight changes. For a
// DISTINCT call that is a value that comes or goes, with a weight of 1 or -1.
func (c *valueChanges) each(group []byte, visit func(key []byte, weight int64)) {
	for ok := c.change.SeekPrefix(group); ok; ok = c.change.Next() {
		key, weight := c.change.Key(), c.change.Weight()
		if c.distinct {
			had := weightAt(c.before, key)
			weight = min(had+weight, 1) - min(had, 1)
		}
		if weight != 0 {
			visit(key, weight)
		}
	}
}

func (c *valueChanges) err() error { return errors.Join(c.change.Err(), c.before.Err()) }

func weightAt(cursor *arrangement.Cursor, key []byte) int64 {
	if cursor.Find(key) {
		return cursor.Weight()
	}
	return 0
}
