package incremental

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/udf"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
	"github.com/dyntab/dyntab/storage/arrangement"
)

// rowsBeforeSplit is how many rows of a loose input form one partition, before each worker starts its own.
const rowsBeforeSplit = 16 * vector.BatchSize

// partitionExpand runs a table function over the partitions that a change touches.
// It takes back what each of them made before from its own record, so the handler runs once.
//
// State: partition, order, arguments, other columns -> number of copies; and partition, output row -> number of copies.
type partitionExpand struct {
	x     *execution
	node  *plan.PartitionExpand
	input operator
	rows  *arranger
	// made is nil for a one-off query.
	made *arranger
}

func (x *execution) buildPartitionExpand(node *plan.PartitionExpand) (operator, error) {
	input, err := x.build(node.Input)
	if err != nil {
		return nil, err
	}
	order := slices.Clone(node.Order)
	for _, arg := range node.Args {
		order = append(order, plan.SortKey{Column: arg})
	}
	e := &partitionExpand{x: x, node: node, input: input}
	e.rows = &arranger{keyLayout: sortedLayout(node.Input.Columns(), node.Partition, order)}
	if e.rows.Arrangement, err = x.arrangement(); err != nil || x.oneOff() {
		return e, err
	}
	e.made = &arranger{keyLayout: sortedLayout(node.Columns(), node.Partition, nil)}
	e.made.Arrangement, err = x.arrangement()
	return e, err
}

func (e *partitionExpand) run(ctx context.Context, out sink) error {
	if e.node.Loose && e.x.oneOff() {
		return e.runLoose(ctx, out.shared())
	}
	if err := e.rows.fill(ctx, e.input, out.wanted.on(e.node.Partition)); err != nil {
		return err
	}
	to := out.shared()
	if e.made != nil {
		to = sink{consume: e.made.add, concurrent: true}
	}
	err := e.x.byRanges(ctx, to, e.rows.Arrangement, e.partitionOf, func(ctx context.Context, keys arrangement.Range) error {
		return e.runRange(ctx, keys, to)
	})
	if err != nil || e.made == nil {
		return err
	}
	if err := e.made.Seal(); err != nil {
		return err
	}
	return e.made.emitChange(ctx, out)
}

func (e *partitionExpand) partitionOf(key []byte) []byte {
	return e.rows.prefix(key, len(e.node.Partition))
}

// runRange runs the touched partitions in a range of keys, many to a batch.
func (e *partitionExpand) runRange(ctx context.Context, keys arrangement.Range, out sink) error {
	feed := &partitionFeed{partitionExpand: e, out: out}
	defer feed.close()
	change := e.rows.ChangeIn(keys)
	var err error
	if e.x.Initial {
		for ok := change.First(); ok && err == nil; ok = change.Next() {
			err = feed.addKey(ctx, change.Key(), change.Weight())
		}
	} else {
		err = e.rerun(ctx, change, feed)
	}
	if err = errors.Join(err, change.Err()); err != nil {
		return err
	}
	return feed.flushKeys(ctx, true)
}

// rerun takes back what the changed partitions made, and feeds them whole.
func (e *partitionExpand) rerun(ctx context.Context, change *arrangement.Cursor, feed *partitionFeed) error {
	rows, made, writer := e.rows.After(), e.made.Before(), e.made.Writer()
	for change.First(); change.Valid(); {
		partition := e.partitionOf(change.Key())
		for ok := made.SeekPrefix(partition); ok; ok = made.Next() {
			writer.Add(made.Key(), -made.Weight(), nil)
		}
		for ok := rows.SeekPrefix(partition); ok; ok = rows.Next() {
			if err := feed.addKey(ctx, rows.Key(), rows.Weight()); err != nil {
				return err
			}
		}
		for within(change, partition) {
			change.Next()
		}
	}
	return errors.Join(rows.Err(), made.Err())
}

// runLoose streams the rows through, with no sorting.
func (e *partitionExpand) runLoose(ctx context.Context, out sink) error {
	var (
		turn   sync.Mutex
		first  partitionFeed
		others perWorker[partitionFeed]
		seen   atomic.Int64
	)
	err := e.input.run(ctx, sink{concurrent: true, consume: eachCopyIf(true, func(batch *vector.Batch) error {
		add := func(feed *partitionFeed) error {
			feed.partitionExpand, feed.out = e, out
			return feed.addBatch(ctx, batch)
		}
		if seen.Add(int64(batch.Len())) > rowsBeforeSplit {
			return others.use(add)
		}
		turn.Lock()
		defer turn.Unlock()
		return add(&first)
	})})
	for _, feed := range append(others.all, &first) {
		if err == nil && feed.held != nil {
			err = feed.process(ctx, feed.held, []int32{int32(feed.held.Len() - 1)})
		}
		feed.close()
	}
	return err
}

// partitionFeed passes rows to one run of the handler. It stays a step behind
// its input, since only what follows a row shows whether that ends a partition.
type partitionFeed struct {
	*partitionExpand
	out     sink
	handler udf.TableRun

	// Sorted rows come as keys, and loose ones as batches.
	keys      [][]byte
	partition []byte
	ends      []int32
	held      *vector.Batch
}

func (f *partitionFeed) addKey(ctx context.Context, key []byte, copies int64) error {
	for range copies {
		starts := len(f.keys) == 0 || !bytes.HasPrefix(key, f.partition)
		if len(f.keys) == vector.BatchSize {
			if err := f.flushKeys(ctx, starts); err != nil {
				return err
			}
		} else if starts && len(f.keys) > 0 {
			f.ends = append(f.ends, int32(len(f.keys)-1))
		}
		if f.keys = append(f.keys, key); starts {
			f.partition = f.partitionOf(key)
		}
	}
	return nil
}

func (f *partitionFeed) flushKeys(ctx context.Context, endsPartition bool) error {
	keys, ends := f.keys, f.ends
	if len(keys) == 0 {
		return nil
	}
	if f.keys, f.ends = keys[:0], nil; endsPartition {
		ends = append(ends, int32(len(keys)-1))
	}
	fields := &vector.Batch{Columns: f.rows.decode(keys), Weights: vector.Ones(len(keys))}
	return f.process(ctx, fields.Select(positions(f.rows.columns, f.rows.input)), ends)
}

func (f *partitionFeed) addBatch(ctx context.Context, batch *vector.Batch) error {
	earlier := f.held
	if f.held = batch; earlier == nil {
		return nil
	}
	return f.process(ctx, earlier, nil)
}

// process takes a batch of the input's columns, in which each weight is 1.
func (f *partitionFeed) process(ctx context.Context, batch *vector.Batch, ends []int32) (err error) {
	if f.handler == nil {
		if f.handler, err = f.node.Call.StartTable(ctx); err != nil {
			return err
		}
	}
	columns := f.rows.input
	rows := udf.Rows{Args: batch.Select(positions(columns, f.node.Args)).Columns, Len: batch.Len()}
	return f.handler.Process(ctx, rows, ends, func(output udf.Output) error {
		made := batch.Gather(output.Source)
		for i, column := range columns {
			if output.AtEnd != nil && !f.keepsAtEnd(column) {
				made.Columns[i].Nulls = expr.UnionNulls(made.Columns[i].Nulls, output.AtEnd)
			}
		}
		made.Columns = append(made.Columns, output.Columns...)
		return f.out.emit(made)
	})
}

func (e *partitionExpand) keepsAtEnd(column expr.Column) bool {
	return plan.Position(e.node.Partition, column.ID) >= 0 || plan.Position(e.node.KeptAtEnd, column.ID) >= 0
}

func (f *partitionFeed) close() {
	if f.handler != nil {
		f.handler.Close()
	}
}
