package stream

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/dyntab/dyntab/incremental"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/bind"
	"github.com/dyntab/dyntab/planner/plan"
	"github.com/dyntab/dyntab/planner/rewrite"
	"github.com/dyntab/dyntab/storage"
	"github.com/dyntab/dyntab/storage/arrangement"
)

// Mode says which rows of a source are its changes.
type Mode uint8

// The modes.
const (
	Standard    Mode = iota // the net difference between the two ends
	AppendOnly              // the rows inserted, with their first values
	InitialRows             // all the rows at the start, as inserts
)

// ModeOf returns AppendOnly or Standard.
func ModeOf(appendOnly bool) Mode {
	if appendOnly {
		return AppendOnly
	}
	return Standard
}

// Changes are the rows that a stream or a CHANGES clause shows.
type Changes struct {
	Source *Source
	Mode   Mode
	storage.Interval
	// Snapshot must stay open for as long as the changes are read.
	Snapshot *storage.Snapshot
	Env      *expr.Env
	Scratch  *arrangement.Scratch
}

// The columns that follow those of the source.
const (
	actionColumn = iota
	isUpdateColumn
	rowIDColumn
)

const rowIDDigits = 40

var metadataColumns = []bind.Column{
	actionColumn:   {Name: "METADATA$ACTION", Type: vector.Type{Kind: vector.Varchar, Length: int32(len("INSERT"))}},
	isUpdateColumn: {Name: "METADATA$ISUPDATE", Type: vector.BooleanType},
	rowIDColumn:    {Name: "METADATA$ROW_ID", Type: vector.Type{Kind: vector.Varchar, Length: rowIDDigits}},
}

// Relation returns the changes as FROM reads them, under the id and name of an object. Its fields are positions.
func (c Changes) Relation(id uint64, name string) *bind.Relation {
	relation := &bind.Relation{ID: id, Name: name, Historical: true, Table: &plan.Table{ID: id, Name: name, Rows: c.estimate(), Read: c.read}}
	for _, column := range c.Source.Columns {
		// A table that was made from a stream has such columns itself.
		if !slices.ContainsFunc(metadataColumns, func(m bind.Column) bool { return m.Name == column.Name }) {
			relation.Columns = append(relation.Columns, bind.Column{ID: uint32(plan.Position(c.Source.Columns, column.ID)), Name: column.Name, Type: column.Type})
		}
	}
	for i, column := range metadataColumns {
		column.ID = uint32(len(c.Source.Columns) + i)
		relation.Columns = append(relation.Columns, column)
	}
	return relation
}

// estimate guesses the number of rows, for the order of joins.
func (c Changes) estimate() int64 {
	rows, root := int64(1), c.Source.root
	if c.Source.table != nil {
		root = c.Source.table
	}
	plan.Walk(root, func(node plan.Node) {
		if scan, is := node.(*plan.Scan); is && c.Mode == InitialRows {
			rows += scan.Table.Rows
		} else if is {
			rows += c.size(scan.Table.ID)
		}
	})
	return rows
}

// size bounds the rows that changed in a table. If the log cannot be read, reading the rows will say why.
func (c Changes) size(table uint64) int64 {
	inserted, deleted, err := c.Snapshot.CountChanges(table, c.From)
	if err != nil {
		return 1
	}
	return inserted + deleted
}

func (c Changes) read(ctx context.Context, read plan.Read, emit func(*vector.Batch) error) error {
	if c.Mode != InitialRows && c.To <= c.From {
		return nil
	}
	show := func(rows *vector.Batch) error { return c.show(rows, read.Fields).Split(emit) }
	if c.Source.table != nil {
		return c.readTable(ctx, show)
	}
	return c.readView(ctx, show)
}

// readTable passes weighted rows with their ids to emit, as storage.Snapshot.Difference does.
func (c Changes) readTable(ctx context.Context, emit func(*vector.Batch) error) error {
	scan := c.Source.table
	read := storage.Read{Table: scan.Table.ID, Fields: append(slices.Clip(scan.Fields), storage.RowID)}
	switch c.Mode {
	case InitialRows:
		return c.at(c.From)(ctx, read, emit)
	case AppendOnly:
		return c.appended(ctx, read, emit)
	default:
		return c.Snapshot.Difference(ctx, read.Table, scan.Fields, c.Interval, emit)
	}
}

// readView is readTable for a view.
func (c Changes) readView(ctx context.Context, emit func(*vector.Batch) error) error {
	root := c.Source.root
	switch c.Mode {
	case InitialRows:
		return c.run(ctx, emit, c.at(c.From).under(root))
	case AppendOnly:
		return c.run(ctx, emit, split{c.grown, c.at(c.From), c.appended, c.size}.terms(root)...)
	}
	return c.Snapshot.Net(ctx, plan.Types(c.Source.Columns), func(add func(*vector.Batch) error) error {
		subtract := func(rows *vector.Batch) error { return add(rows.Negate()) }
		if err := c.run(ctx, subtract, split{c.at(c.From), c.kept, c.changed(-1), c.size}.terms(root)...); err != nil {
			return err
		}
		return c.run(ctx, add, split{c.at(c.To), c.kept, c.changed(+1), c.size}.terms(root)...)
	}, emit)
}

func (c Changes) run(ctx context.Context, emit func(*vector.Batch) error, terms ...plan.Node) error {
	for _, term := range terms {
		root, err := rewrite.Optimize(term, plan.MakerAfter(term), c.Env)
		if err != nil {
			return err
		}
		if _, err := incremental.Run(ctx, root, incremental.Step{Env: c.Env, Scratch: c.Scratch}, emit); err != nil {
			return err
		}
	}
	return nil
}

func (c Changes) at(version storage.Version) part {
	return func(ctx context.Context, read storage.Read, emit func(*vector.Batch) error) error {
		return c.Snapshot.ScanAt(ctx, read, version, emit)
	}
}

func (c Changes) changed(sign int64) part {
	return func(ctx context.Context, read storage.Read, emit func(*vector.Batch) error) error {
		return c.Snapshot.ScanChanged(ctx, read, c.Interval, sign, emit)
	}
}

func (c Changes) kept(ctx context.Context, read storage.Read, emit func(*vector.Batch) error) error {
	return c.Snapshot.ScanKept(ctx, read, c.Interval, emit)
}

func (c Changes) appended(ctx context.Context, read storage.Read, emit func(*vector.Batch) error) error {
	return c.Snapshot.ScanAppended(ctx, read, c.Interval, emit)
}

// grown is a table as it would be had nothing been updated or deleted in the interval.
func (c Changes) grown(ctx context.Context, read storage.Read, emit func(*vector.Batch) error) error {
	if err := c.at(c.From)(ctx, read, emit); err != nil {
		return err
	}
	return c.appended(ctx, read, emit)
}

// show turns weighted rows with ids into the wanted fields of the relation.
func (c Changes) show(rows *vector.Batch, fields []uint32) *vector.Batch {
	shown, width := &vector.Batch{Weights: make([]int64, rows.Len())}, len(c.Source.Columns)
	for i, weight := range rows.Weights {
		shown.Weights[i] = max(weight, -weight)
	}
	for _, field := range fields {
		if int(field) < width {
			shown.Columns = append(shown.Columns, rows.Columns[field])
		} else {
			shown.Columns = append(shown.Columns, metadata(rows, int(field)-width))
		}
	}
	return shown
}

func metadata(rows *vector.Batch, column int) *vector.Vector {
	values := vector.New(metadataColumns[column].Type, rows.Len())
	switch column {
	case actionColumn:
		for i, weight := range rows.Weights {
			if values.Strings[i] = "INSERT"; weight < 0 {
				values.Strings[i] = "DELETE"
			}
		}
	case isUpdateColumn:
		for i, updated := range storage.Updated(rows) {
			if updated {
				values.Ints[i] = 1
			}
		}
	case rowIDColumn:
		ids, id := rows.Columns[len(rows.Columns)-1], make([]byte, 0, 16)
		for i := range values.Strings {
			digest := sha256.Sum256(appendID(id, ids.Int128(i)))
			values.Strings[i] = hex.EncodeToString(digest[:rowIDDigits/2])
		}
	}
	return values
}
