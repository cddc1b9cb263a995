package script

import (
	"maps"
	"slices"

	"github.com/dyntab/dyntab/internal/routine"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
)

// scope holds what a block, a branch or one turn of a loop has declared.
type scope struct {
	outer *scope
	// names maps to a *variable, *record, *cursor, *resultSet or *syntax.LetException.
	names map[string]any
}

// variable keeps the type of its value. One that has only ever been a bare NULL has no type yet.
type variable struct {
	value vector.Value
}

// record is the current row of a FOR loop.
type record struct {
	names  []string
	values []vector.Value
}

func (s *scope) set(name string, meaning any) {
	if s.names == nil {
		s.names = map[string]any{}
	}
	s.names[name] = meaning
}

func (s *scope) declare(name syntax.Ident, meaning any) error {
	if s.names[name.Name] != nil {
		return sqlerr.At(name.Pos(), sqlerr.Invalid, "%s is declared twice", name.Name)
	}
	s.set(name.Name, meaning)
	return nil
}

// get returns what a name means in the nearest scope that has it, or nil.
func (s *scope) get(name string) any {
	for ; s != nil; s = s.outer {
		if meaning := s.names[name]; meaning != nil {
			return meaning
		}
	}
	return nil
}

// find is get for a name that must mean a T, which messages call noun.
func find[T any](s *scope, noun string, name syntax.Ident) (T, error) {
	meaning := s.get(name.Name)
	found, is := meaning.(T)
	switch {
	case is:
		return found, nil
	case meaning != nil:
		return found, sqlerr.At(name.Pos(), sqlerr.Invalid, "%s is not the name of any %s", name.Name, noun)
	}
	var known []string
	for ; s != nil; s = s.outer {
		known = append(known, slices.Sorted(maps.Keys(s.names))...)
	}
	return found, sqlerr.At(name.Pos(), sqlerr.NotFound, "%s %s is not declared%s", noun, name.Name, sqlerr.Suggest(name.Name, known))
}

// lookup is Bindings.Variable.
func (r *run) lookup(name []string) (vector.Value, bool) {
	switch meaning := r.scope.get(name[0]).(type) {
	case *variable:
		return meaning.value, len(name) == 1
	case *record:
		if i := slices.Index(meaning.names, name[len(name)-1]); i >= 0 && len(name) == 2 {
			return meaning.values[i], true
		}
	case nil:
		if value, known := r.builtIn(name[0]); known {
			return value, len(name) == 1
		}
	}
	return vector.Value{}, false
}

func newStatus() map[string]vector.Value {
	count, flag := vector.NullValue(vector.IntegerType), vector.NullValue(vector.BooleanType)
	return map[string]vector.Value{
		"SQLROWCOUNT": count, "ACTIVITY_COUNT": count, "SQLFOUND": flag, "SQLNOTFOUND": flag, "SQLID": vector.NullValue(vector.VarcharType),
	}
}

func (r *run) note(table *Table) {
	count := vector.IntValue(vector.IntegerType, table.Count)
	r.status["SQLID"], r.status["ACTIVITY_COUNT"] = vector.VarcharValue(table.QueryID), count
	if table.IsDML {
		r.status["SQLROWCOUNT"] = count
		r.status["SQLFOUND"], r.status["SQLNOTFOUND"] = vector.BooleanValue(table.Count > 0), vector.BooleanValue(table.Count == 0)
	}
}

func (r *run) builtIn(name string) (vector.Value, bool) {
	handled := r.handling
	if handled == nil {
		handled = &Exception{State: "00000"}
	}
	switch name {
	case "SQLCODE":
		return vector.IntValue(vector.IntegerType, handled.Code), true
	case "SQLERRM":
		return vector.VarcharValue(handled.Message), true
	case "SQLSTATE":
		return vector.VarcharValue(handled.State), true
	default:
		value, known := r.status[name]
		return value, known
	}
}

func (r *run) letVariable(let *syntax.LetVariable) (err error) {
	t, value := vector.NullType, vector.NullValue(vector.NullType)
	if let.Type != nil {
		if t, err = routine.TypeOf(*let.Type); err != nil {
			return err
		}
	}
	if let.Value != nil {
		if value, err = r.evaluate(let.Value); err != nil {
			return err
		}
	}
	if let.Type == nil && isLiteral(let.Value) && value.Type.Kind == vector.Number && value.Type.Scale > 0 {
		t = vector.FloatType // 0.5 does not say that one decimal is all there will be
	}
	if value, err = r.fit(let.Ident, value, t); err != nil {
		return err
	}
	return r.scope.declare(let.Ident, &variable{value: value})
}

func isLiteral(e syntax.Expr) bool {
	if signed, is := e.(*syntax.Unary); is {
		e = signed.Operand
	}
	_, is := e.(*syntax.Literal)
	return is
}

// fit casts a value for a variable. One with no type takes the widest of the value's kind.
func (r *run) fit(name syntax.Ident, value vector.Value, t vector.Type) (vector.Value, error) {
	if t == vector.NullType {
		t = widest(value.Type)
	}
	value, err := r.host.Cast(value, t)
	if err != nil {
		return value, sqlerr.Explain(err, "variable "+name.Name)
	}
	return value, nil
}

func widest(t vector.Type) vector.Type {
	switch {
	case t.Kind == vector.Number:
		t.Precision = vector.MaxPrecision
	case t.Kind == vector.Varchar:
		t = vector.VarcharType
	case t.Kind == vector.Binary:
		t = vector.BinaryType
	case t.Kind == vector.Time || t.Kind.IsTimestamp():
		t.Scale = vector.TimeType.Scale
	}
	return t
}

func (r *run) assign(step *syntax.Assign) error {
	if set, is := r.scope.get(step.Name).(*resultSet); is {
		return r.fill(set, step)
	}
	if step.Query != nil && step.Query.Async {
		_, err := find[*resultSet](r.scope, "result set", step.Ident)
		return err
	}
	if step.Value == nil {
		return r.sql(&syntax.SQL{Place: step.Place, Statement: step.Query.Statement, Text: step.Query.Text, Into: []syntax.Ident{step.Ident}})
	}
	value, err := r.evaluate(step.Value)
	if err != nil {
		return err
	}
	return r.store([]syntax.Ident{step.Ident}, []vector.Value{value})
}
