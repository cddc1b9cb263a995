package bind

import (
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// Moment is AT, BEFORE or END, with its value.
type Moment struct {
	Before bool
	Kind   syntax.MomentKind
	Value  vector.Value
}

// Past is the history of a table or view.
type Past interface {
	// At returns its rows as they were.
	At(Moment) (*Relation, error)
	// Changes returns how they changed up to end, or if that is nil, up to the present.
	Changes(start Moment, end *Moment, appendOnly bool) (*Relation, error)
}

// Whole binds all the rows and columns of a table or view.
func Whole(source *Relation, ctx Context) (*Result, error) {
	return statement(ctx, func(s *scope) plan.Node {
		rows := s.source(place{}, source)
		return &plan.Project{Input: rows.node, Items: each(rows.fields, func(f field) plan.Item { return s.item(f.name, f.column) })}
	})
}

// travel applies the AT, BEFORE or CHANGES that follows the name of a source.
func (s *scope) travel(ref *syntax.Table, source *Relation) *Relation {
	if ref.At == nil {
		return source
	}
	p := at(ref.At)
	if source.Past == nil {
		panic(p.invalid("%s has no history: time travel and CHANGES need a table, a view or a dynamic table", source.Name))
	}
	var err error
	switch start := s.moment(ref.At); {
	case ref.Changes == nil:
		source, err = source.Past.At(start)
	case ref.Changes.End == nil:
		source, err = source.Past.Changes(start, nil, ref.Changes.AppendOnly)
	default:
		source, err = source.Past.Changes(start, new(s.moment(ref.Changes.End)), ref.Changes.AppendOnly)
	}
	p.check(err)
	return source
}

func (s *scope) moment(written *syntax.Moment) Moment {
	value := s.over(nil).in(standalone).expr(written.Value)
	return Moment{Before: written.Before, Kind: written.Kind, Value: s.constant(at(written.Value), value, string(written.Kind))}
}
