package engine

import (
	"context"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/statement"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
)

// node is a statement of ours in go-mysql-server's plan, where it is the only node.
type node struct {
	request statement.Request
	result  *statement.Result // set by RowIter
}

var _ sql.ExecSourceRel = (*node)(nil)

func (n *node) WithResolvedChildren(context.Context, []any) (any, error) { return n, nil }

func (n *node) Resolved() bool       { return true }
func (n *node) String() string       { return n.request.Text }
func (n *node) Children() []sql.Node { return nil }

func (n *node) WithChildren(_ *sql.Context, children ...sql.Node) (sql.Node, error) {
	if len(children) > 0 {
		return nil, sql.ErrInvalidChildrenNumber.New(n, len(children), 0)
	}
	return n, nil
}

func (n *node) IsReadOnly() bool {
	_, isQuery := n.request.Statement.(*syntax.Query)
	return isQuery
}

// Schema is empty until the statement has started, since binding it needs its snapshot.
func (n *node) Schema(*sql.Context) sql.Schema {
	if n.result == nil {
		return nil
	}
	schema := make(sql.Schema, len(n.result.Columns))
	for i, column := range n.result.Columns {
		schema[i] = &sql.Column{Name: column.Name, Type: types.LongText, Nullable: true}
	}
	return schema
}

func (n *node) RowIter(ctx *sql.Context, _ sql.Row) (sql.RowIter, error) {
	result, err := ctx.Session.(*session).statements.Execute(ctx.Context, n.request)
	if err != nil {
		return nil, err
	}
	n.result = result
	return &textRows{result: result}, nil
}

// textRows gives a result to go-mysql-server with each value spelled as text.
type textRows struct {
	result *statement.Result
	batch  *vector.Batch
	row    int
}

func (r *textRows) Next(ctx *sql.Context) (sql.Row, error) {
	if r.batch == nil || r.row == r.batch.Len() {
		batch, err := r.result.Next()
		if err != nil {
			return nil, err
		}
		r.batch, r.row = batch, 0
	}
	zone := ctx.Session.(*session).statements.Zone()
	row := make(sql.Row, len(r.batch.Columns))
	for i, column := range r.batch.Columns {
		if !column.IsNull(r.row) {
			row[i] = expr.Display(column.Value(r.row), zone)
		}
	}
	r.row++
	return row, nil
}

func (r *textRows) Close(*sql.Context) error {
	r.result.Close()
	return nil
}

// skipAnalysisOfNodes keeps the analyzer's rules off a node. They find nothing
// to do there, and would take longer over it than a small statement takes to run.
func skipAnalysisOfNodes(a *analyzer.Analyzer) {
	for _, batch := range a.Batches {
		batch.Rules = slices.Clone(batch.Rules)
		for i, rule := range batch.Rules {
			batch.Rules[i].Apply = func(ctx *sql.Context, a *analyzer.Analyzer, n sql.Node, scope *plan.Scope,
				selector analyzer.RuleSelector, flags *sql.QueryFlags) (sql.Node, transform.TreeIdentity, error) {
				if _, ours := n.(*node); ours {
					return n, transform.SameTree, nil
				}
				return rule.Apply(ctx, a, n, scope, selector, flags)
			}
		}
	}
}
