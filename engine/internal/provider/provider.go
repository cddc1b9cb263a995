package provider

import (
	"errors"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/statement"
	"github.com/dyntab/dyntab/internal/statement/metadata"
)

// Provider is a sql.DatabaseProvider. The zero Provider serves only contexts that carry a Statement.
type Provider struct {
	// NewSession starts the session of an operation whose context has no Statement.
	NewSession func() *statement.Session
}

// Database implements sql.DatabaseProvider.
func (p Provider) Database(ctx *sql.Context, name string) (sql.Database, error) {
	var found *database
	err := p.with(ctx, func(s *Statement) error {
		if found = p.find(s, name); found == nil {
			return sql.ErrDatabaseNotFound.New(name)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return found, nil
}

// HasDatabase implements sql.DatabaseProvider.
func (p Provider) HasDatabase(ctx *sql.Context, name string) bool {
	_, err := p.Database(ctx, name)
	return err == nil
}

// AllDatabases implements sql.DatabaseProvider.
func (p Provider) AllDatabases(ctx *sql.Context) (all []sql.Database) {
	_ = p.with(ctx, func(s *Statement) error { // A closed database has none.
		for _, container := range s.access.Catalog().Children(catalog.Account, catalog.KindDatabase) {
			for _, schema := range s.access.Catalog().Children(container.ID, catalog.KindSchema) {
				all = append(all, p.newDatabase(container, schema))
			}
		}
		return nil
	})
	return all
}

func (p Provider) find(s *Statement, name string) *database {
	outer, inner, qualified := strings.Cut(name, ".")
	if !qualified {
		inner = catalog.PublicSchema
	}
	if container := s.lookup(catalog.Account, catalog.KindDatabase, outer); container != nil {
		if schema := s.lookup(container.ID, catalog.KindSchema, inner); schema != nil {
			return p.newDatabase(container, schema)
		}
	}
	return nil
}

// DatabaseName returns what MySQL calls a schema.
func DatabaseName(database, schema string) string {
	switch schema {
	case catalog.PublicSchema, "":
		return shownName(database)
	case metadata.InformationSchema:
		return sql.InformationSchemaDatabaseName
	default:
		return shownName(database) + "." + shownName(schema)
	}
}

func shownName(name string) string {
	if name == strings.ToUpper(name) {
		return strings.ToLower(name)
	}
	return name
}

// database is one schema.
type database struct {
	provider  Provider
	id        catalog.ID
	path      []string
	collation sql.CollationID
}

var (
	_ sql.TableCreator     = (*database)(nil)
	_ sql.TableDropper     = (*database)(nil)
	_ sql.CollatedDatabase = (*database)(nil)
)

func (p Provider) newDatabase(container, schema *catalog.Object) *database {
	return &database{provider: p, id: schema.ID, path: []string{container.Name, schema.Name}, collation: collationOf(schema)}
}

func (d *database) Name() string { return DatabaseName(d.path[0], d.path[1]) }

func (d *database) GetCollation(*sql.Context) sql.CollationID { return d.collation }

func (*database) SetCollation(*sql.Context, sql.CollationID) error { return errFormOfDDL }

var errFormOfDDL = unsupported("this form of DDL")

func (d *database) GetTableInsensitive(ctx *sql.Context, name string) (found sql.Table, exists bool, err error) {
	err = d.provider.with(ctx, func(s *Statement) error {
		if object := s.lookup(d.id, catalog.KindTable, name); object != nil && object.Stream != nil {
			return sqlerr.New(sqlerr.Unsupported, "stream %s can only be read in the Snowflake dialect", object.Name)
		} else if object != nil {
			found = s.newTable(d, object)
		}
		return nil
	})
	return found, found != nil, err
}

func (d *database) GetTableNames(ctx *sql.Context) (names []string, err error) {
	err = d.provider.with(ctx, func(s *Statement) error {
		for _, object := range s.access.Catalog().Children(d.id, catalog.KindTable) {
			if object.Stream == nil {
				names = append(names, shownName(object.Name))
			}
		}
		return nil
	})
	slices.Sort(names)
	return slices.Compact(names), err
}

// qualify returns the name in our SQL of an object of the schema.
func (d *database) qualify(name string) string {
	return statement.QuotePath(d.path[0], d.path[1], name)
}

func (d *database) CreateTable(ctx *sql.Context, name string, schema sql.PrimaryKeySchema, collation sql.CollationID, comment string) error {
	if _, exists, _ := d.GetTableInsensitive(ctx, name); exists {
		return sql.ErrTableAlreadyExists.New(name)
	}
	request, err := definition{database: d, name: name, schema: schema, collation: collation, comment: comment}.request(ctx)
	if err != nil {
		return err
	}
	return d.define(ctx, request)
}

func (d *database) DropTable(ctx *sql.Context, name string) error {
	found, exists, _ := d.GetTableInsensitive(ctx, name)
	if !exists {
		return sql.ErrTableNotFound.New(name)
	}
	request, err := parse("DROP TABLE " + d.qualify(found.(*table).object.Name))
	if err != nil {
		return err
	}
	return d.define(ctx, request)
}

// define runs DDL for an engine that is not ours.
func (d *database) define(ctx *sql.Context, request statement.Request) error {
	if d.provider.NewSession == nil {
		return errFormOfDDL
	}
	session := d.provider.NewSession()
	_, err := session.Execute(ctx, request)
	return errors.Join(err, session.Close())
}
