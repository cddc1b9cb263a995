package incremental

import (
	"bytes"
	"context"

	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/storage/arrangement"
)

const (
	// cullRows is the fewest rows that are worth sorting to drop the losers.
	cullRows = vector.BatchSize
	// maxCutoffs bounds the partitions for which a worker remembers a cutoff.
	maxCutoffs = 1 << 14
)

// contenders are the rows that one worker of a one-off topK has seen and that may
// still be kept. No row is ever taken back, so one that is outranked stays so.
type contenders struct {
	rows   *arrangement.Arrangement
	writer *arrangement.Writer
	// held counts the rows written, and survivors those of them that the last cull left.
	held, survivors int
	// cutoffs has, for each of the partitions, a key past whose peers no row is kept.
	partitions vector.KeySet
	cutoffs    [][]byte

	keys vector.Keys
	ids  []int32
}

// fillWithContenders is fill in memory that follows the size of the result, not of the input.
func (t *topK) fillWithContenders(ctx context.Context, wanted constraints) error {
	var workers perWorker[contenders]
	defer func() {
		for _, c := range workers.all {
			c.rows.Close()
		}
	}()
	err := runWhole(ctx, t.input, t.rows.input, wanted, func(batch *vector.Batch) error {
		return workers.use(func(c *contenders) error { return t.contend(c, batch) })
	})
	if err != nil {
		return err
	}
	for _, c := range workers.all {
		if err := t.cull(c, c.rows, t.rows.Writer()); err != nil {
			return err
		}
	}
	return t.rows.Seal()
}

func (t *topK) contend(c *contenders, batch *vector.Batch) error {
	if c.rows == nil {
		c.restart(t.x.Scratch)
	}
	batch = t.withinCutoffs(c, batch.Select(t.rows.positions))
	c.keys.Encode(batch.Columns, t.rows.orders, batch.Len())
	for i, weight := range batch.Weights {
		c.writer.Add(c.keys.At(i), weight, nil)
	}
	// Waiting for the rows to multiply keeps the culls to a fraction of the work.
	if c.held += batch.Len(); c.held < max(cullRows, 4*c.survivors) {
		return nil
	}
	rows := c.rows
	c.restart(t.x.Scratch)
	return t.cull(c, rows, c.writer)
}

func (c *contenders) restart(scratch *arrangement.Scratch) {
	c.rows = scratch.Temporary()
	c.writer = c.rows.Writer()
}

// withinCutoffs drops the rows that are known to lose, from a batch of the key's fields.
func (t *topK) withinCutoffs(c *contenders, fields *vector.Batch) *vector.Batch {
	if len(c.cutoffs) == 0 {
		return fields
	}
	c.keys.Encode(fields.Columns[:len(t.node.Partition)], nil, fields.Len())
	c.ids = c.partitions.Find(&c.keys, c.ids)
	c.keys.Encode(fields.Columns[:len(t.rows.orders)], t.rows.orders, fields.Len())
	rows := c.ids[:0]
	for i, partition := range c.ids {
		if partition < 0 || bytes.Compare(c.keys.At(i), c.cutoffs[partition]) <= 0 {
			rows = append(rows, int32(i))
		}
	}
	return takeRows(fields, rows)
}

// cull writes to survivors the rows that are not yet outranked, and closes rows.
func (t *topK) cull(c *contenders, rows *arrangement.Arrangement, survivors *arrangement.Writer) error {
	defer rows.Close()
	if err := rows.Seal(); err != nil {
		return err
	}
	c.survivors = 0
	cursor := rows.Change()
	for cursor.First(); cursor.Valid(); {
		partition, r := t.partition(cursor.Key()), ranker{topK: t}
		for ; !r.full && within(cursor, partition); cursor.Next() {
			r.place(cursor.Key(), cursor.Weight())
			survivors.Add(cursor.Key(), cursor.Weight(), nil)
			if c.survivors++; r.full {
				c.setCutoff(partition, cursor.Key())
			}
		}
		skipPrefix(cursor, partition)
	}
	c.held = c.survivors
	return cursor.Err()
}

func (c *contenders) setCutoff(partition, key []byte) {
	if len(c.cutoffs) == maxCutoffs {
		return
	}
	id := int(c.partitions.AddKey(partition))
	if id == len(c.cutoffs) {
		c.cutoffs = append(c.cutoffs, nil)
	}
	c.cutoffs[id] = append(c.cutoffs[id][:0], key...)
}
