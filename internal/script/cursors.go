package script

import (
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
)

// resultSet holds the rows that its statement gave when it was assigned, or the job that has them.
type resultSet struct {
	name  string
	table *Table
	job   Job
}

// cursor reads a query, which runs when the cursor is opened, or a result set.
type cursor struct {
	query *syntax.SQL
	// scope is where the query was written, and finds its variables.
	scope *scope
	set   *resultSet
	// rows is nil while the cursor is closed.
	rows *reader
}

// reader passes over the rows of a table.
type reader struct {
	table      *Table
	batch, row int
}

// next returns the next row, or after the last one, NULLs.
func (r *reader) next() (row []vector.Value, found bool) {
	if r.batch == len(r.table.Batches) {
		for _, t := range r.table.Types {
			row = append(row, vector.NullValue(t))
		}
		return row, false
	}
	batch := r.table.Batches[r.batch]
	row = batch.Row(r.row)
	for i := range row {
		row[i].Type = r.table.Types[i]
	}
	if r.row++; r.row == batch.Len() {
		r.batch, r.row = r.batch+1, 0
	}
	return row, true
}

// rest returns the rows that have not been read.
func (r *reader) rest() *Table {
	rest := *r.table
	if r.batch == 0 && r.row == 0 {
		return &rest
	}
	rows := vector.NewBatch(rest.Types)
	for row, found := r.next(); found; row, found = r.next() {
		rows.AppendRow(1, row...)
	}
	if rest.Batches, rest.Count = nil, int64(rows.Len()); rest.Count > 0 {
		rest.Batches = []*vector.Batch{rows}
	}
	return &rest
}

func (r *run) letResultSet(let *syntax.LetResultSet) error {
	set := &resultSet{name: let.Name}
	if let.Query != nil {
		if err := r.load(set, let.Query); err != nil {
			return err
		}
	}
	return r.scope.declare(let.Ident, set)
}

func (r *run) fill(set *resultSet, step *syntax.Assign) error {
	if step.Query != nil {
		return r.load(set, step.Query)
	}
	other, isName := step.Value.(*syntax.ColumnRef)
	if !isName {
		return sqlerr.At(step.Pos(), sqlerr.Invalid, "result set %s takes a statement in parentheses", step.Name)
	}
	table, err := r.remainingRows(syntax.Ident{Place: other.Place, Name: other.String()})
	if err == nil {
		set.table, set.job = table, nil
	}
	return err
}

func (r *run) letCursor(let *syntax.LetCursor) (err error) {
	declared := &cursor{query: let.Query, scope: r.scope}
	if let.Query == nil {
		if declared.set, err = find[*resultSet](r.scope, "result set", let.ResultSet); err != nil {
			return err
		}
	}
	return r.scope.declare(let.Ident, declared)
}

// cursorOver returns the cursor that has a name, or a new one for the result set that has it.
func (r *run) cursorOver(name syntax.Ident) (*cursor, error) {
	if set, is := r.scope.get(name.Name).(*resultSet); is {
		return &cursor{set: set}, nil
	}
	return find[*cursor](r.scope, "cursor or result set", name)
}

// start opens a cursor, from its first row.
func (r *run) start(c *cursor, using []vector.Value) error {
	if c.set != nil {
		table, err := r.rows(c.set)
		if err == nil {
			c.rows = &reader{table: table}
		}
		return err
	}
	current := r.scope
	defer func() { r.scope = current }()
	r.scope = c.scope
	table, err := r.execute(c.query, Bindings{Variable: r.lookup, Parameters: using}, true)
	if err == nil {
		c.rows = &reader{table: table}
	}
	return err
}

// remainingRows returns the rows of a result set, or those that a cursor has left.
func (r *run) remainingRows(name syntax.Ident) (*Table, error) {
	c, err := r.cursorOver(name)
	if err == nil && c.rows == nil {
		err = r.start(c, nil)
	}
	if err != nil {
		return nil, err
	}
	return c.rows.rest(), nil
}

func (r *run) open(step *syntax.Open) error {
	c, err := find[*cursor](r.scope, "cursor", step.Ident)
	using := make([]vector.Value, len(step.Using))
	for i := 0; i < len(using) && err == nil; i++ {
		using[i], err = r.evaluate(step.Using[i])
	}
	if err != nil {
		return err
	}
	return r.start(c, using)
}

func (r *run) fetch(step *syntax.Fetch) error {
	c, err := find[*cursor](r.scope, "cursor", step.Ident)
	switch {
	case err != nil:
		return err
	case c.rows == nil:
		return sqlerr.At(step.Pos(), sqlerr.Invalid, "cursor %s is not open", step.Name)
	case len(step.Into) > len(c.rows.table.Types):
		return sqlerr.At(step.Pos(), sqlerr.Invalid, "INTO names %d variables, but cursor %s has %d columns", len(step.Into), step.Name, len(c.rows.table.Types))
	}
	row, _ := c.rows.next()
	return r.store(step.Into, row)
}

func (r *run) close(step *syntax.Close) error {
	c, err := find[*cursor](r.scope, "cursor", step.Ident)
	if err == nil {
		c.rows = nil
	}
	return err
}
