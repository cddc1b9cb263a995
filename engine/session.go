package engine

import (
	"sync"

	sqle "github.com/dolthub/go-mysql-server"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/statement"
	"github.com/dyntab/dyntab/internal/vector"
)

// gateway is the go-mysql-server engine that every statement enters by. All
// databases of a process share it, and a statement finds its own through its
// session: making another would reset global variables under running statements.
var gateway = sync.OnceValue(func() *sqle.Engine {
	overrides := sql.EngineOverrides{Builder: sql.BuilderOverrides{Parser: parser{}}}
	a := analyzer.NewBuilder(sql.NewDatabaseProvider()).AddOverrides(overrides).Build()
	skipAnalysisOfNodes(a)
	return sqle.New(a, nil)
})

const administrator = "root"

// session is go-mysql-server's session joined to ours.
type session struct {
	*sql.BaseSession
	statements *statement.Session
}

func newSession(instance *statement.Instance, id uint32, user string) *session {
	client := sql.Client{User: user, Address: "localhost"}
	return &session{
		BaseSession: sql.NewBaseSessionWithClientServer("localhost", client, id),
		statements:  instance.NewSession(user),
	}
}

// GetCurrentDatabase implements sql.Session.
func (s *session) GetCurrentDatabase() string { return s.statements.Context().Database }

// run starts a statement. It parses ahead of go-mysql-server, which would reduce an error of ours to its text.
func (s *session) run(ctx *sql.Context, text string, parameters []vector.Value, names []string) (source, error) {
	parsed, err := route(ctx, text, names...)
	if err != nil {
		return source{}, err
	}
	injected, ours := parsed.(ast.InjectedStatement)
	if !ours {
		if len(parameters) > 0 {
			return source{}, sqlerr.New(sqlerr.Invalid, "a statement about the connection takes no parameters")
		}
		if err := s.authorizeChatter(parsed); err != nil {
			return source{}, err
		}
		return runChatter(ctx, text, parsed)
	}
	n := injected.Statement.(*node)
	n.request.Parameters = parameters
	_, iter, _, err := gateway().QueryWithBindings(ctx, text, parsed, nil, nil)
	if err != nil {
		return source{}, err
	}
	// Reading the result's batches, and not the iterator's rows, boxes no value.
	return source{
		columns:  n.result.Columns,
		affected: n.result.RowsAffected,
		next:     n.result.Next,
		close:    iter.Close,
	}, nil
}
