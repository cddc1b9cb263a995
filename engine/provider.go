package engine

import (
	"strings"

	"github.com/dolthub/go-mysql-server/memory"
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/dyntab/dyntab/engine/internal/provider"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/statement"
)

// Provider shows the database to a go-mysql-server engine of your own, with all of
// root's rights. It has no transactions: each scan reads the latest commit, and what
// a statement does to one table commits by itself, or not at all.
func (db *DB) Provider() sql.DatabaseProvider {
	return provider.Provider{NewSession: func() *statement.Session { return db.instance.NewSession(administrator) }}
}

// Source is a database of another go-mysql-server provider.
type Source struct {
	Provider sql.DatabaseProvider
	Database string
	// NewSession starts the session of each read. It may be nil for the provider
	// of package memory, and for one that is content with a sql.BaseSession.
	NewSession func() sql.Session
}

// Attach lets administrators read the tables of a source as name.table, in the Snowflake
// dialect, until the database is closed. A dynamic table over one refreshes in full.
func (db *DB) Attach(name string, source Source) error {
	if source.Provider == nil {
		return sqlerr.New(sqlerr.Invalid, "the source of attachment %s has no provider", name)
	}
	if source.NewSession == nil {
		source.NewSession = func() sql.Session {
			if inMemory, is := source.Provider.(*memory.DbProvider); is {
				return memory.NewSession(sql.NewBaseSession(), inMemory)
			}
			return sql.NewBaseSession()
		}
	}
	attached := provider.Attached(source)
	if err := attached.Check(); err != nil {
		return err
	}
	if name = strings.ToUpper(name); !db.instance.Attach(name, attached.Relation) {
		return sqlerr.New(sqlerr.Exists, "database %s already exists", name)
	}
	return nil
}
