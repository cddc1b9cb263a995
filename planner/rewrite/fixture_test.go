package rewrite_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/library"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner"
	"github.com/dyntab/dyntab/planner/bind"
	"github.com/dyntab/dyntab/planner/plan"
)

// tables is a catalog that has just tables.
type tables struct {
	bind.Catalog
	byName map[string]*bind.Relation
}

func (c tables) Relation(name []string) (*bind.Relation, error) {
	if relation := c.byName[name[0]]; relation != nil {
		return relation, nil
	}
	return nil, sqlerr.New(sqlerr.NotFound, "no table %s", name[0])
}

// with adds a table. A column is an integer, unless its name ends in $ for text, @ for a date or . for money.
func (c tables) with(name string, rows int64, columns string) tables {
	if c.byName == nil {
		c.byName = map[string]*bind.Relation{}
	}
	name, id := strings.ToUpper(name), uint64(len(c.byName)+1)
	relation := &bind.Relation{ID: id, Name: name, Table: &plan.Table{ID: id, Name: name, Rows: rows}}
	types := map[byte]vector.Type{'$': vector.VarcharType, '@': vector.DateType, '.': vector.NumberType(15, 2)}
	for i, column := range strings.Fields(strings.ToUpper(columns)) {
		t, ok := types[column[len(column)-1]]
		if !ok {
			t = vector.IntegerType
		}
		relation.Columns = append(relation.Columns, bind.Column{ID: uint32(i + 1), Name: strings.TrimRight(column, "$@."), Type: t})
	}
	c.byName[name] = relation
	return c
}

var abc = tables{}.with("a", 100, "k x y").with("b", 10_000, "k x y").with("c", 1_000_000, "k x y")

var functions = library.Standard()

func (c tables) plan(t testing.TB, sql, joinOrder string) *planner.Query {
	t.Helper()
	parsed, err := syntax.ParseQuery(sql)
	require.NoError(t, err)
	query, err := planner.Plan(parsed, planner.Context{Catalog: c, Library: functions, Env: &expr.Env{}, JoinOrder: joinOrder})
	require.NoError(t, err)
	return query
}

// outline spells the shape of a plan without its projections. A join with no
// key has "×" after its kind, and one with a further condition "?".
func outline(node plan.Node) string {
	var inputs []string
	for _, input := range node.Inputs() {
		inputs = append(inputs, outline(input))
	}
	name := strings.Fields(plan.Format(node))[0]
	switch n := node.(type) {
	case *plan.Project:
		return inputs[0]
	case *plan.Scan:
		return strings.ToLower(n.Table.Name)
	case *plan.Join:
		if len(n.Keys) == 0 {
			name += "×"
		}
		if n.Condition != nil {
			name += "?"
		}
	}
	if inputs == nil {
		return name
	}
	return name + "(" + strings.Join(inputs, " ") + ")"
}

// shapes maps queries over abc to the outlines of their plans.
type shapes map[string]string

func (s shapes) check(t *testing.T) {
	t.Helper()
	for sql, want := range s {
		root := abc.plan(t, sql, "").Root
		assert.Equal(t, want, outline(root), "%s\n%s", sql, plan.Format(root))
	}
}

func scansOf(root plan.Node) (scans []*plan.Scan) {
	plan.Walk(root, func(node plan.Node) {
		if scan, ok := node.(*plan.Scan); ok {
			scans = append(scans, scan)
		}
	})
	return scans
}
