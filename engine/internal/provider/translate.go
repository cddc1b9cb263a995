package provider

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/dyntab/dyntab/internal/access"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/statement"
)

// Translation is what is left to do of a statement.
type Translation struct {
	Requests []statement.Request
	// Fill is the INSERT that follows the requests of CREATE TABLE ... SELECT, and Undo drops the table should that fail.
	Fill *ast.Insert
	Undo statement.Request
}

// Translate does MySQL's DDL, USE or control of transactions, or returns the statements of ours that do.
// Any other statement is an error. Before DDL, BEGIN and LOCK TABLES, the session must have committed.
func (s *Statement) Translate(ctx *sql.Context, tables sql.Catalog, text string, parsed ast.Statement) (Translation, error) {
	t := &translation{statement: s, ctx: ctx, tables: tables, text: text}
	s.Describes = true
	err := t.translate(parsed)
	return t.Translation, err
}

type translation struct {
	statement *Statement
	ctx       *sql.Context
	tables    sql.Catalog
	text      string
	Translation
}

func (t *translation) add(request statement.Request, err error) error {
	t.Requests = append(t.Requests, request)
	return err
}

func (t *translation) translate(parsed ast.Statement) error {
	switch parsed := parsed.(type) {
	case *ast.Begin:
		return t.add(parse("BEGIN"))
	case *ast.Commit:
		return t.add(parse("COMMIT"))
	case *ast.Rollback:
		return t.add(parse("ROLLBACK"))
	case *ast.Savepoint:
		t.statement.access.Savepoint(parsed.Identifier)
		return nil
	case *ast.RollbackSavepoint:
		return t.statement.access.RollbackTo(parsed.Identifier)
	case *ast.ReleaseSavepoint:
		return t.statement.access.ReleaseSavepoint(parsed.Identifier)
	case *ast.LockTables:
		return t.lockTables(parsed.Tables)
	case *ast.Use:
		return t.use(parsed.DBName.String())
	case *ast.DBDDL:
		return t.defineDatabase(parsed)
	case *ast.DDL:
		return t.defineTable(parsed)
	case *ast.AlterTable:
		return t.alterTable(parsed)
	default:
		return t.unsupported()
	}
}

// unsupported names the statement by its first words.
func (t *translation) unsupported() error {
	words := strings.Fields(ast.StripLeadingComments(t.text))
	return unsupported(strings.ToUpper(strings.Join(words[:min(2, len(words))], " ")))
}

func (t *translation) use(name string) error {
	if strings.EqualFold(name, sql.InformationSchemaDatabaseName) {
		return t.add(parse("USE SCHEMA INFORMATION_SCHEMA"))
	}
	found := Provider{}.find(t.statement, name)
	if found == nil {
		return sql.ErrDatabaseNotFound.New(name)
	}
	return t.add(parse("USE SCHEMA " + statement.QuotePath(found.path...)))
}

func (t *translation) defineDatabase(ddl *ast.DBDDL) error {
	options := map[string]string{}
	for _, option := range ddl.CharsetCollate {
		options[strings.ToLower(option.Type)] = option.Value
	}
	collation, err := sql.ParseCollation(cmp.Or(options["character set"], options["charset"]), options["collate"], false)
	if err != nil {
		return err
	}
	path := strings.SplitN(strings.ToUpper(ddl.DBName), ".", 2)
	if found := (Provider{}).find(t.statement, ddl.DBName); found != nil {
		path = found.path[:len(path)]
	}
	kind := []string{"DATABASE ", "SCHEMA "}[len(path)-1]
	switch ddl.Action {
	case ast.CreateStr:
		request, err := parse("CREATE " + kind + when(ddl.IfNotExists, "IF NOT EXISTS ") + statement.QuotePath(path...))
		request.MySQL.Collation = spellCollation(collation)
		return t.add(request, err)
	case ast.DropStr:
		return t.add(parse("DROP " + kind + when(ddl.IfExists, "IF EXISTS ") + statement.QuotePath(path...)))
	default:
		return t.unsupported()
	}
}

func (t *translation) defineTable(ddl *ast.DDL) error {
	switch {
	case ddl.Action == ast.CreateStr && (ddl.TableSpec != nil || ddl.OptLike != nil || ddl.OptSelect != nil):
		return t.createTable(ddl)
	case ddl.Action == ast.DropStr && len(ddl.FromTables) > 0:
		return t.dropTables(ddl)
	case ddl.Action == ast.TruncateStr:
		return t.truncate(ddl.Table)
	case ddl.Action == ast.RenameStr && len(ddl.FromTables) == 1:
		return t.alterTable(&ast.AlterTable{Table: ddl.FromTables[0], Statements: []*ast.DDL{ddl}})
	case ddl.Action == ast.RenameStr:
		return unsupported("renaming several tables at once")
	}
	return t.unsupported()
}

func (t *translation) bind(parsed ast.Statement) (sql.Node, error) {
	bound, _, err := planbuilder.New(t.ctx, t.tables, nil).BindOnly(parsed, t.text, nil)
	return bound, err
}

func (t *translation) databaseOf(name ast.TableName) (*database, error) {
	container := cmp.Or(name.DbQualifier.String(), t.ctx.GetCurrentDatabase())
	if found := (Provider{}).find(t.statement, container); found != nil {
		return found, nil
	}
	return nil, sql.ErrDatabaseNotFound.New(container)
}

func (t *translation) table(name ast.TableName) (*table, error) {
	d, err := t.databaseOf(name)
	if err != nil {
		return nil, err
	}
	object := t.statement.lookup(d.id, catalog.KindTable, name.Name.String())
	if object == nil {
		return nil, sql.ErrTableNotFound.New(name.Name.String())
	}
	return t.statement.newTable(d, object), nil
}

func (t *table) qualified() string { return t.database.qualify(t.object.Name) }

// dropTables checks every table before it drops any.
func (t *translation) dropTables(ddl *ast.DDL) error {
	var dropped []*table
	for _, name := range ddl.FromTables {
		found, err := t.table(name)
		switch {
		case err != nil && ddl.IfExists:
			continue
		case err != nil:
			return err
		case ddl.Temporary && found.object.Session == 0:
			if ddl.IfExists {
				continue
			}
			return sql.ErrTableNotFound.New(name.Name.String())
		case found.object.Kind != catalog.KindTable:
			return sqlerr.New(sqlerr.Invalid, "%s is a %s, not a table", found.Name(), found.object.Kind)
		}
		if err := cmp.Or(t.statement.access.Rights().Require(access.Ownership, found.object), t.add(parse("DROP TABLE "+found.qualified()))); err != nil {
			return err
		}
		dropped = append(dropped, found)
	}
	return t.checkUnreferenced(dropped...)
}

// checkUnreferenced fails if a foreign key of any other table refers to one of these.
func (t *translation) checkUnreferenced(tables ...*table) error {
	if !checksForeignKeys(t.ctx) {
		return nil
	}
	for _, parent := range tables {
		for _, r := range t.statement.referencesTo(parent) {
			if !slices.ContainsFunc(tables, r.child.is) {
				return sqlerr.New(sqlerr.Invalid, "foreign key %s of table %s refers to table %s", r.Name, r.child.Name(), parent.Name())
			}
		}
	}
	return nil
}

// lockTables also locks the tables that a write to these must look at. It passes over views and dynamic tables.
func (t *translation) lockTables(names ast.TableAndLockTypes) error {
	var tables []*table
	for _, name := range names {
		aliased, _ := name.Table.(*ast.AliasedTableExpr)
		found, err := t.table(aliased.Expr.(ast.TableName))
		if err != nil {
			return err
		}
		if found.object.Kind == catalog.KindTable {
			if err := t.statement.requireWriter(found); err != nil {
				return err
			}
			tables = append(tables, found)
		}
	}
	var objects []*catalog.Object
	for i := 0; i < len(tables); i++ {
		objects = append(objects, tables[i].object)
		for _, r := range t.statement.referencesTo(tables[i]) {
			if !slices.ContainsFunc(tables, r.child.is) {
				tables = append(tables, r.child)
			}
		}
	}
	slices.SortFunc(objects, func(a, b *catalog.Object) int { return cmp.Compare(a.ID, b.ID) })
	return t.statement.access.LockTables(objects)
}

// truncate commits, since to MySQL it is DDL.
func (t *translation) truncate(name ast.TableName) error {
	found, err := t.table(name)
	if err != nil {
		return err
	}
	return cmp.Or(t.checkUnreferenced(found), t.add(parse("TRUNCATE TABLE "+found.qualified())), t.add(parse("COMMIT")))
}
