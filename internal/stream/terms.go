package stream

import (
	"context"

	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
	"github.com/dyntab/dyntab/storage"
)

// part is some of the rows of whichever table it is asked for.
type part func(ctx context.Context, read storage.Read, emit func(*vector.Batch) error) error

// split divides the rows of every table: whole is kept and changed together.
type split struct {
	whole, kept, changed part
	// size returns how many rows changed has for a table, at most.
	size func(table uint64) int64
}

// terms returns plans whose rows together are those that a node makes from
// whole tables with at least one changed row. For a join they are
//
//	changed(L) × whole(R) + kept(L) × changed(R)
//
// The usual delta formula also pairs old rows with new ones and lets them cancel. Here
// every pair was in the view at some time, so no other can raise a division by zero.
func (s split) terms(node plan.Node) (terms []plan.Node) {
	switch n := node.(type) {
	case *plan.Scan:
		if rows := s.size(n.Table.ID); rows > 0 {
			scan := s.changed.scan(n)
			scan.Table.Rows = rows
			return []plan.Node{scan}
		}
	case *plan.Join:
		for _, left := range s.terms(n.Left) {
			terms = append(terms, n.WithInputs([]plan.Node{left, s.whole.under(n.Right)}))
		}
		for _, right := range s.terms(n.Right) {
			terms = append(terms, n.WithInputs([]plan.Node{s.kept.under(n.Left), right}))
		}
	default:
		// The other nodes have one input, or add up their inputs.
		for _, input := range node.Inputs() {
			for _, term := range s.terms(input) {
				terms = append(terms, withOnly(node, term))
			}
		}
	}
	return terms
}

func withOnly(node, input plan.Node) plan.Node {
	union, is := node.(*plan.Union)
	if !is {
		return node.WithInputs([]plan.Node{input})
	}
	project := &plan.Project{Input: input}
	for i, column := range input.Columns() {
		project.Items = append(project.Items, plan.Item{Column: union.Output[i], Expr: column})
	}
	return project
}

// under returns a plan in which every scan reads the part.
func (p part) under(node plan.Node) plan.Node {
	if scan, is := node.(*plan.Scan); is {
		return p.scan(scan)
	}
	var inputs []plan.Node
	for _, input := range node.Inputs() {
		inputs = append(inputs, p.under(input))
	}
	return node.WithInputs(inputs)
}

func (p part) scan(original *plan.Scan) *plan.Scan {
	scan := new(*original)
	scan.Table = new(*original.Table)
	scan.Table.Read = func(ctx context.Context, read plan.Read, emit func(*vector.Batch) error) error {
		return p(ctx, storage.Read(read), emit)
	}
	return scan
}
