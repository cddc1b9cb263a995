package refresh

import (
	"encoding/binary"
	"reflect"
	"time"

	"github.com/dyntab/dyntab/incremental"
	"github.com/dyntab/dyntab/planner/plan"
)

// Profile is the work of each operator of a refresh, packed into a few bytes for each.
type Profile []byte

// Operator is the work of one operator, as incremental.OperatorStats counts it.
type Operator struct {
	// Name is the kind of plan node, and for a scan the table as well.
	Name                                             string
	Depth, RowsIn, RowsOut, StateEntries, StateBytes int64
	Time                                             time.Duration
}

func profileOf(operators []incremental.OperatorStats) (p Profile) {
	for _, o := range operators {
		name := reflect.TypeOf(o.Node).Elem().Name()
		if scan, is := o.Node.(*plan.Scan); is {
			name += " " + scan.Table.Name
		}
		for _, n := range [...]int64{int64(o.Depth), o.RowsIn, o.RowsOut, o.StateEntries, o.StateBytes, o.Time.Microseconds(), int64(len(name))} {
			p = binary.AppendUvarint(p, uint64(n))
		}
		p = append(p, name...)
	}
	return p
}

// Operators unpacks the profile, each operator before its inputs.
func (p Profile) Operators() (operators []Operator) {
	next := func() int64 {
		n, size := binary.Uvarint(p)
		p = p[max(size, 0):]
		return int64(n)
	}
	for len(p) > 0 {
		o := Operator{Depth: next(), RowsIn: next(), RowsOut: next(), StateEntries: next(), StateBytes: next(), Time: time.Duration(next()) * time.Microsecond}
		length := next()
		if length <= 0 || length > int64(len(p)) {
			break
		}
		o.Name, p = string(p[:length]), p[length:]
		operators = append(operators, o)
	}
	return operators
}
