package incremental

import (
	"context"
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// sorter is the ORDER BY of a one-off query. It passes the rows through a
// temporary arrangement, which spills what the memory budget cannot hold.
type sorter struct {
	input operator
	rows  *arranger
}

func (x *execution) buildSort(node *plan.Sort) (operator, error) {
	input, err := x.build(node.Input)
	if err != nil || !x.oneOff() {
		return input, err
	}
	return &sorter{input: input, rows: &arranger{Arrangement: x.temporary(), keyLayout: sortedLayout(node.Columns(), nil, node.Order)}}, nil
}

func (s *sorter) run(ctx context.Context, out sink) error {
	defer s.rows.Close()
	if err := s.rows.fill(ctx, s.input, out.wanted); err != nil {
		return err
	}
	return s.rows.emitChange(ctx, out)
}

// sortedLayout makes keys of whole rows: the partition, the order, and then the
// remaining columns, which break ties.
func sortedLayout(input, partition []expr.Column, order []plan.SortKey) keyLayout {
	fields, orders := slices.Clone(partition), make([]vector.Order, len(partition))
	for _, key := range order {
		fields, orders = append(fields, key.Column), append(orders, key.Order)
	}
	for _, column := range input {
		if plan.Position(fields, column.ID) < 0 {
			fields = append(fields, column)
		}
	}
	return newKeyLayout(input, fields, orders)
}

// emitChange sends the sealed change to out in key order. The keys must hold all the input's columns.
func (a *arranger) emitChange(ctx context.Context, out sink) error {
	rows, cursor := a.emitter(ctx, positions(a.columns, a.input), out), a.Change()
	for ok := cursor.First(); ok; ok = cursor.Next() {
		if err := rows.add(cursor.Key(), cursor.Weight()); err != nil {
			return err
		}
	}
	if err := cursor.Err(); err != nil {
		return err
	}
	return rows.finish()
}
