package incremental_test

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/dyntab/dyntab/incremental"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// A window's table has, after the usual columns, an axis to order by and the axis moved by each of edgeSteps.
const colAxis = colFloat + 1

var edgeSteps = []int{-3, -1, 1, 3}

// axis is a kind of column that RANGE frames measure along.
type axis struct {
	valueType vector.Type
	random    func(*rand.Rand) int64
	move      func(value int64, steps int) int64
}

var numberAxis = axis{
	valueType: vector.IntegerType,
	random:    func(random *rand.Rand) int64 { return random.Int64N(60) },
	move:      func(value int64, steps int) int64 { return value + int64(steps) },
}

// monthAxis crowds around the ends of months, where adding months does not keep timestamps in order.
var monthAxis = axis{
	valueType: vector.TimestampNTZType,
	random: func(random *rand.Rand) int64 {
		return time.Date(2026, time.Month(1+random.IntN(6)), -random.IntN(4), 6*random.IntN(4), 0, 0, 0, time.UTC).UnixNano()
	},
	move: func(value int64, months int) int64 {
		at := time.Unix(0, value).UTC()
		lastDay := time.Date(at.Year(), at.Month()+time.Month(months+1), 0, at.Hour(), 0, 0, 0, time.UTC)
		return lastDay.AddDate(0, 0, min(0, at.Day()-lastDay.Day())).UnixNano()
	},
}

// extend adds to a usual row the axis, which is nil or an int64, and its edges.
func (a axis) extend(r row, value any) row {
	r = append(r, value)
	for _, steps := range edgeSteps {
		if r = append(r, nil); value != nil {
			r[len(r)-1] = a.move(value.(int64), steps)
		}
	}
	return r
}

// windowCase is a window over one table, both as a plan and as naive code.
type windowCase struct {
	maker
	axis  axis
	keys  int
	order ordering
	node  *plan.Window
	// naive computes each call for the i-th row of a sorted partition.
	naive []func(partition []row, i int) any
}

func newWindowCase(a axis, keys int, order ordering) *windowCase {
	w := &windowCase{axis: a, keys: keys, order: order}
	scan := w.scan(0)
	for range 1 + len(edgeSteps) {
		scan.Fields, scan.Output = append(scan.Fields, uint32(len(scan.Fields))), append(scan.Output, w.New("X", a.valueType))
	}
	w.node = &plan.Window{Input: scan, Partition: scan.Output[:keys], Order: order.keys(scan)}
	return w
}

func (w *windowCase) column(position int) expr.Column { return w.node.Input.Columns()[position] }

func (w *windowCase) add(call plan.WindowCall, result vector.Type, naive func(partition []row, i int) any) {
	if call.Result = w.New("W", result); call.Aggregate != nil {
		call.Aggregate.Result = call.Result
	}
	w.node.Calls, w.naive = append(w.node.Calls, call), append(w.naive, naive)
}

func (w *windowCase) model(table []row) (output []row) {
	for _, partition := range w.order.partitions(table, w.keys) {
		for i, r := range partition {
			r = slices.Clone(r)
			for _, naive := range w.naive {
				r = append(r, naive(partition, i))
			}
			output = append(output, r)
		}
	}
	return output
}

func (w *windowCase) addRanking(ranking plan.WindowFunction) {
	w.add(plan.WindowCall{Function: ranking}, vector.IntegerType, func(p []row, i int) any { return w.order.rank(ranking, p, i) })
}

func (w *windowCase) addDistributions(buckets int) {
	w.add(plan.WindowCall{Function: plan.PercentRank}, vector.FloatType, func(p []row, i int) any {
		return float64(w.order.rank(plan.Rank, p, i)-1) / float64(max(1, len(p)-1))
	})
	w.add(plan.WindowCall{Function: plan.CumeDist}, vector.FloatType, func(p []row, i int) any {
		return float64(len(w.rowsIn(w.frame(true, unboundedPreceding, 0), p, i))) / float64(len(p))
	})
	w.add(plan.WindowCall{Function: plan.Ntile, N: int64(buckets)}, vector.IntegerType, func(p []row, i int) any {
		dealt := make([]int, len(p))
		for j := range dealt {
			dealt[j] = j % buckets
		}
		slices.Sort(dealt)
		return int64(dealt[i] + 1)
	})
}

// pickFrom returns the n-th number of rows, from the end if n is negative.
func pickFrom(rows []row, n int, ignoreNulls bool, otherwise any) any {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return ignoreNulls && r[colNumber] == nil })
	if n < 0 {
		slices.Reverse(rows)
		n = -n
	}
	if n > len(rows) {
		return otherwise
	}
	return rows[n-1][colNumber]
}

func (w *windowCase) addLag(n int, ignoreNulls bool) {
	call := plan.WindowCall{Function: plan.Lag, Args: []expr.Column{w.column(colNumber), w.column(colKey)}, N: int64(n), IgnoreNulls: ignoreNulls}
	w.add(call, vector.IntegerType, func(p []row, i int) any {
		switch {
		case n > 0:
			return pickFrom(p[:i], -n, ignoreNulls, p[i][colKey])
		case n < 0:
			return pickFrom(p[i+1:], -n, ignoreNulls, p[i][colKey])
		default:
			return p[i][colNumber]
		}
	})
}

func (w *windowCase) addNth(n int, ignoreNulls bool, frame plan.Frame) {
	call := plan.WindowCall{Function: plan.NthValue, Args: []expr.Column{w.column(colNumber)}, IgnoreNulls: ignoreNulls, Frame: frame}
	switch n {
	case 1:
		call.Function = plan.FirstValue
	case -1:
		call.Function = plan.LastValue
	default:
		call.N = int64(n)
	}
	w.add(call, vector.IntegerType, func(p []row, i int) any { return pickFrom(w.rowsIn(frame, p, i), n, ignoreNulls, nil) })
}

func (w *windowCase) addAggregate(aggregate naiveAggregate, distinct bool, frame plan.Frame) {
	call := aggregate.call(&w.maker, w.node.Input, distinct)
	w.add(plan.WindowCall{Function: plan.OverFrame, Aggregate: &call, Frame: frame}, aggregate.result, func(p []row, i int) any {
		return aggregate.over(w.rowsIn(frame, p, i), distinct)
	})
}

func (w *windowCase) addMinBy(frame plan.Frame) {
	call := plan.AggregateCall{Function: plan.First, Args: []expr.Column{w.column(colText)}, Order: []plan.SortKey{{Column: w.column(colNumber)}}}
	w.add(plan.WindowCall{Function: plan.OverFrame, Aggregate: &call, Frame: frame}, vector.VarcharType, func(p []row, i int) any {
		if rows := (ordering{{column: colNumber}, {column: colText}}).sorted(w.rowsIn(frame, p, i)); len(rows) > 0 {
			return rows[0][colText]
		}
		return nil
	})
}

// The ends of a frame are written as steps from the current row.
const (
	unboundedPreceding = -100
	unboundedFollowing = 100
)

func (w *windowCase) frame(isRange bool, start, end int) plan.Frame {
	bound := func(steps int) plan.Bound {
		switch steps {
		case unboundedPreceding:
			return plan.Bound{Kind: plan.UnboundedPreceding}
		case unboundedFollowing:
			return plan.Bound{Kind: plan.UnboundedFollowing}
		case 0:
			return plan.Bound{Kind: plan.CurrentRow}
		}
		b := plan.Bound{Kind: plan.Following}
		if steps < 0 {
			b.Kind = plan.Preceding
		}
		if !isRange {
			b.Rows = int64(max(steps, -steps))
			return b
		}
		if w.order[0].Descending {
			steps = -steps
		}
		b.Edge = w.column(colAxis + 1 + slices.Index(edgeSteps, steps))
		return b
	}
	return plan.Frame{Range: isRange, Start: bound(start), End: bound(end)}
}

// rowsIn returns the frame of the i-th row, by testing every row of the partition.
func (w *windowCase) rowsIn(frame plan.Frame, partition []row, i int) (rows []row) {
	compare := func(j int, b plan.Bound) int {
		switch {
		case b.Kind == plan.UnboundedPreceding:
			return 1
		case b.Kind == plan.UnboundedFollowing:
			return -1
		case frame.Range && b.Kind == plan.CurrentRow:
			return w.order.compare(partition[j], partition[i])
		case frame.Range:
			return compareIn(w.order[0].Order, partition[j][colAxis], partition[i][plan.Position(w.node.Input.Columns(), b.Edge.ID)])
		case b.Kind == plan.Preceding:
			return cmp.Compare(j, i-int(b.Rows))
		default:
			return cmp.Compare(j, i+int(b.Rows))
		}
	}
	for j, r := range partition {
		if compare(j, frame.Start) >= 0 && compare(j, frame.End) <= 0 {
			rows = append(rows, r)
		}
	}
	return rows
}

// batchSource yields one batch as the change of any table.
type batchSource struct{ *vector.Batch }

func (s batchSource) Read(_ context.Context, _ incremental.Read, emit func(*vector.Batch) error) error {
	return emit(s.Batch)
}

func (w *windowCase) source(change []weightedRow) batchSource {
	batch := vector.NewBatch(plan.Types(w.node.Input.Columns()))
	for _, r := range change {
		for c, column := range batch.Columns {
			column.Append(valueOf(r.row[c], column.Type))
		}
		batch.Weights = append(batch.Weights, r.weight)
	}
	return batchSource{batch}
}
