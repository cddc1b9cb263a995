package engine

import (
	"slices"
	"sync"

	sqle "github.com/dolthub/go-mysql-server"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/dyntab/dyntab/engine/internal/provider"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/statement"
	"github.com/dyntab/dyntab/internal/vector"
)

// engines returns the go-mysql-server engines that statements enter by. All
// databases of a process share them, and a statement finds its own through its
// session: making another would reset global variables under running statements.
var engines = sync.OnceValues(func() (gateway, executor *sqle.Engine) {
	overrides := sql.EngineOverrides{Builder: sql.BuilderOverrides{Parser: parser{}}}
	ours := analyzer.NewBuilder(sql.NewDatabaseProvider()).AddOverrides(overrides).Build()
	skipAnalysisOfNodes(ours)
	stock := analyzer.NewDefault(guardedProvider{})
	stock.ExecBuilder.PriorityBuilder = fileGuard{}
	// Clients greet their users with this. Assigning a known variable cannot fail.
	_ = sql.SystemVariables.AssignValues(map[string]any{"version_comment": "dyntab"})
	return sqle.New(ours, nil), sqle.New(stock, nil)
})

// gateway has our parser, and runs the statements of ours.
func gateway() *sqle.Engine {
	engine, _ := engines()
	return engine
}

// executor has vitess's parser, and runs the statements of MySQL's.
func executor() *sqle.Engine {
	_, engine := engines()
	return engine
}

const administrator = "root"

// session is go-mysql-server's session joined to ours.
type session struct {
	*sql.BaseSession
	statements *statement.Session
	// hangUp closes the socket of a server's client. It is nil for any other session.
	hangUp func()
}

func newSession(instance *statement.Instance, id uint32, client sql.Client) *session {
	return &session{
		BaseSession: sql.NewBaseSessionWithClientServer("localhost", client, id),
		statements:  instance.NewSession(client.User),
	}
}

// GetCurrentDatabase implements sql.Session.
func (s *session) GetCurrentDatabase() string {
	current := s.statements.Context()
	if s.statements.SpeaksMySQL() {
		return provider.DatabaseName(current.Database, current.Schema)
	}
	return current.Database
}

// run starts a statement. It parses ahead of go-mysql-server, which would reduce an error of ours to its text.
func (s *session) run(ctx *sql.Context, text string, parameters []vector.Value, names []string) (source, error) {
	if text = s.trim(ctx, text); s.isMySQLs(ctx, text) {
		if slices.ContainsFunc(names, func(name string) bool { return name != "" }) {
			return source{}, sqlerr.New(sqlerr.Unsupported, "named parameters are not supported in MySQL's statements")
		}
		return s.runMySQL(ctx, text, parameters)
	}
	parsed, err := route(ctx, text, names...)
	if err != nil {
		return source{}, err
	}
	n := parsed.(ast.InjectedStatement).Statement.(*node)
	n.request.Parameters = parameters
	_, iter, _, err := gateway().QueryWithBindings(ctx, text, parsed, nil, nil)
	if err != nil {
		return source{}, err
	}
	// Reading the result's batches, and not the iterator's rows, boxes no value.
	return source{
		columns:  n.result.Columns,
		isQuery:  n.result.IsQuery,
		affected: n.result.RowsAffected,
		next:     n.result.Next,
		close:    iter.Close,
	}, nil
}
