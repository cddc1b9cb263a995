package provider

import (
	"cmp"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/dyntab/dyntab/internal/access"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/statement"
	"github.com/dyntab/dyntab/internal/vector"
)

// Translate returns the statements of ours that do what MySQL's DDL, USE or control
// of transactions does. They may be none, as for DROP TABLE IF EXISTS. Any other statement is an error.
func (s *Statement) Translate(ctx *sql.Context, tables sql.Catalog, text string, parsed ast.Statement) ([]statement.Request, error) {
	t := &translation{statement: s, ctx: ctx, tables: tables, text: text}
	s.Describes = true
	if err := t.translate(parsed); err != nil {
		return nil, err
	}
	return t.requests, nil
}

type translation struct {
	statement *Statement
	ctx       *sql.Context
	tables    sql.Catalog
	text      string
	requests  []statement.Request
}

func (t *translation) add(request statement.Request, err error) error {
	t.requests = append(t.requests, request)
	return err
}

func (t *translation) translate(parsed ast.Statement) error {
	switch parsed := parsed.(type) {
	case *ast.Begin:
		if parsed.TransactionCharacteristic == ast.TxReadOnly {
			return unsupported("a READ ONLY transaction")
		}
		return cmp.Or(t.add(parse("COMMIT")), t.add(parse("BEGIN")))
	case *ast.Commit:
		return t.add(parse("COMMIT"))
	case *ast.Rollback:
		return t.add(parse("ROLLBACK"))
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
	for _, option := range ddl.CharsetCollate {
		if value := strings.ToLower(option.Value); value != sql.Collation_Default.Name() && !strings.HasPrefix("utf8mb4", value) {
			return unsupported("a database whose default is " + value + " (declare it on each table)")
		}
	}
	path := strings.SplitN(strings.ToUpper(ddl.DBName), ".", 2)
	if found := (Provider{}).find(t.statement, ddl.DBName); found != nil {
		path = found.path[:len(path)]
	}
	kind := []string{"DATABASE ", "SCHEMA "}[len(path)-1]
	switch ddl.Action {
	case ast.CreateStr:
		return t.add(parse("CREATE " + kind + when(ddl.IfNotExists, "IF NOT EXISTS ") + statement.QuotePath(path...)))
	case ast.DropStr:
		return t.add(parse("DROP " + kind + when(ddl.IfExists, "IF EXISTS ") + statement.QuotePath(path...)))
	default:
		return t.unsupported()
	}
}

func (t *translation) defineTable(ddl *ast.DDL) error {
	switch {
	case ddl.Action == ast.CreateStr && (ddl.TableSpec != nil || ddl.OptLike != nil || ddl.OptSelect != nil):
		bound, err := t.bind(ddl)
		if err != nil {
			return err
		}
		if create, is := bound.(*plan.CreateTable); is {
			return t.add(createRequest(t.ctx, create))
		}
	case ddl.Action == ast.DropStr && len(ddl.FromTables) > 0:
		return t.dropTables(ddl)
	case ddl.Action == ast.TruncateStr:
		return t.truncate(ddl.Table)
	case ddl.Action == ast.RenameStr && len(ddl.FromTables) == 1:
		return t.rename(ddl.FromTables[0], ddl.ToTables[0])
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
	}
	return nil
}

// truncate commits before and after, since to MySQL it is DDL.
func (t *translation) truncate(name ast.TableName) error {
	found, err := t.table(name)
	if err != nil {
		return err
	}
	return cmp.Or(t.add(parse("COMMIT")), t.add(parse("TRUNCATE TABLE "+found.qualified())), t.add(parse("COMMIT")))
}

func (t *translation) rename(from, to ast.TableName) error {
	found, err := t.table(from)
	if err != nil {
		return err
	}
	d, err := t.databaseOf(to)
	if err != nil {
		return err
	}
	return t.add(parse("ALTER TABLE " + found.qualified() + " RENAME TO " + d.qualify(strings.ToUpper(to.Name.String()))))
}

func (t *translation) alterTable(alter *ast.AlterTable) error {
	found, err := t.table(alter.Table)
	if err != nil {
		return err
	}
	if len(alter.PartitionSpecs) > 0 {
		return unsupported("altering partitions")
	}
	if err := t.statement.access.Rights().Require(access.Ownership, found.object); err != nil {
		return err
	}
	for _, action := range alter.Statements {
		if err := t.alterOnce(found, &ast.AlterTable{Table: alter.Table, Statements: []*ast.DDL{action}}); err != nil {
			return err
		}
	}
	if len(t.requests) > 1 {
		return unsupported("ALTER TABLE with several changes")
	}
	return nil
}

func (t *translation) alterOnce(target *table, alter *ast.AlterTable) error {
	action, head := alter.Statements[0], "ALTER TABLE "+target.qualified()
	column := foldName(action.Column.String())
	if i := target.schema.IndexOfColName(action.Column.String()); i >= 0 {
		column = statement.QuotePath(target.columns[i].Name)
	}
	switch index := action.IndexSpec; {
	case action.Action == ast.RenameStr:
		return t.rename(action.FromTables[0], action.ToTables[0])
	case action.ColumnAction == ast.AddStr:
		return t.addColumn(head, alter)
	case action.ColumnAction == ast.DropStr:
		return t.add(parse(head + " DROP COLUMN " + column))
	case action.ColumnAction == ast.RenameStr:
		return t.add(parse(head + " RENAME COLUMN " + column + " TO " + foldName(action.ToColumn.String())))
	case index != nil && index.Action == ast.CreateStr && index.Type == "":
		// A plain index changes no result, and is not kept. Binding checks its columns.
		_, err := t.bind(alter)
		return err
	case index != nil && index.Action == ast.CreateStr && index.Type == ast.UniqueStr:
		return t.addUnique(target, alter)
	default:
		return unsupported("this form of ALTER TABLE")
	}
}

func (t *translation) addColumn(head string, alter *ast.AlterTable) error {
	bound, err := t.bind(alter)
	if err != nil {
		return err
	}
	add, alone := bound.(*plan.AddColumn)
	if !alone || add.Order(t.ctx) != nil || add.Column().PrimaryKey || add.Column().AutoIncrement {
		return unsupported("adding a column with a key, a constraint or a position")
	}
	column := add.Column()
	if column.Default != nil && !column.Default.IsLiteral() {
		return unsupported("adding a column whose default is an expression")
	}
	item, declared, err := definition{}.column(t.ctx, column)
	if err != nil {
		return err
	}
	request, err := parse(head + " ADD COLUMN " + item)
	request.MySQLColumns = map[string]catalog.MySQLColumn{strings.ToUpper(column.Name): declared}
	return t.add(request, err)
}

// addUnique declares a unique key, provided that the rows keep to it.
func (t *translation) addUnique(target *table, alter *ast.AlterTable) error {
	bound, err := t.bind(alter)
	if err != nil {
		return err
	}
	index, alone := bound.(*plan.AlterIndex)
	if !alone {
		return unsupported("this form of ALTER TABLE")
	}
	keys, err := definition{indexes: sql.IndexDefs{{Name: index.IndexName, Columns: index.Columns, Constraint: index.Constraint}}}.keys()
	if err != nil {
		return err
	}
	unique := &key{table: target}
	for _, column := range index.Columns {
		position := target.schema.IndexOfColName(column.Name)
		if position < 0 {
			return sql.ErrKeyColumnDoesNotExist.New(column.Name)
		}
		unique.positions = append(unique.positions, position)
	}
	seen := holders{key: unique, rows: map[string][]vector.Value{}, complete: true}
	err = t.statement.access.Scan(target.object, nil, func(batch *vector.Batch) error {
		for i := range batch.Len() {
			row := batch.Row(i)
			if err := seen.check(t.ctx, nil, row); err != nil {
				return err
			}
			seen.move(nil, row)
		}
		return nil
	})
	return cmp.Or(err, t.add(parse("ALTER TABLE "+target.qualified()+" ADD "+keys[0])))
}
