package incremental

import (
	"context"
	"maps"

	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// scan yields what the step's Source has for a stored table.
type scan struct {
	x    *execution
	node *plan.Scan
}

func (s *scan) run(ctx context.Context, out sink) error {
	read := Read{Table: s.node.Table.ID, Fields: s.node.Fields, Constraints: map[uint32]vector.Constraint{}, Workers: 1}
	if out.concurrent {
		read.Workers = s.x.Workers
	}
	maps.Copy(read.Constraints, s.node.Constraints)
	for i, column := range s.node.Output {
		if constraint, ok := out.wanted[column.ID]; ok && s.node.Fields[i] != plan.RowID {
			addConstraint(read.Constraints, s.node.Fields[i], constraint)
		}
	}
	source := s.node.Table.Read
	if source == nil {
		source = s.x.Source.Read
	}
	return source(ctx, read, func(batch *vector.Batch) error {
		s.x.rowsRead.Add(int64(batch.Len()))
		if err := ctx.Err(); err != nil {
			return err
		}
		return out.emit(batch)
	})
}

// external yields all the rows of a source that has no change log, so it serves one-off queries only.
type external struct {
	node *plan.External
}

func (e *external) run(ctx context.Context, out sink) error {
	return e.node.Read(ctx, func(batch *vector.Batch) error { return out.emit(batch.Select(e.node.Fields)) })
}
