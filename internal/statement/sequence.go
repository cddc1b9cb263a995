package statement

import (
	"strconv"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

var sequenceOptions = map[string]option{
	"START": {atCreation: true, set: func(object *catalog.Object, name, value string) (err error) {
		object.Sequence.Start, err = parseInteger(name, value)
		return err
	}},
	"INCREMENT": {set: func(object *catalog.Object, name, value string) (err error) {
		object.Sequence.Increment, err = parseInteger(name, value)
		if err == nil && object.Sequence.Increment == 0 {
			return sqlerr.New(sqlerr.Invalid, "the increment of sequence %s cannot be 0", object.Name)
		}
		return err
	}},
	"ORDER": {set: func(object *catalog.Object, name, value string) error {
		value, err := boolean(name, value)
		object.Sequence.Ordered = value == "true"
		return err
	}},
}

func parseInteger(name, value string) (int64, error) {
	n, err := strconv.ParseInt(value, 10, 64)
	if err != nil {
		return 0, sqlerr.New(sqlerr.Invalid, "invalid value '%s' for %s: expected a whole number of at most 64 bits", value, name)
	}
	return n, nil
}

// nextValue returns the expression that draws from a sequence. A value that was
// drawn is used up, even if its statement fails.
func (in *Instance) nextValue(name string, sequence catalog.Sequence) expr.Expr {
	return expr.NextValue(name, func(numbers []int64) error {
		drawn, err := in.store.Draw(uint64(sequence.Counter), len(numbers))
		for i := 0; i < len(numbers) && err == nil; i++ {
			numbers[i], err = valueAfter(name, sequence, drawn+int64(i))
		}
		return err
	})
}

// valueAfter returns the value that a sequence gives after n others.
func valueAfter(name string, sequence catalog.Sequence, n int64) (int64, error) {
	step, _ := vector.Widen(sequence.Increment).Mul(vector.Widen(n))
	value, _ := step.Add(vector.Widen(sequence.Start))
	if !value.IsInt64() {
		return 0, sqlerr.New(sqlerr.Limit, "the next value of sequence %s is past the limit of 64 bits", name)
	}
	return value.Int64(), nil
}

// peek returns the value that a sequence will give next.
func (in *Instance) peek(name string, sequence catalog.Sequence) (int64, error) {
	drawn, err := in.store.Draw(uint64(sequence.Counter), 0)
	if err != nil {
		return 0, err
	}
	return valueAfter(name, sequence, drawn)
}

// fork returns a sequence that goes on from where another is now, and independently of it.
func (in *Instance) fork(name string, sequence catalog.Sequence) (catalog.Sequence, error) {
	next, err := in.peek(name, sequence)
	sequence.Counter, sequence.Start = in.catalog.NewID(), next
	return sequence, err
}
