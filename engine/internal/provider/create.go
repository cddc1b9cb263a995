package provider

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/statement"
)

// createTable adds the one statement of ours that does all of MySQL's CREATE TABLE.
// The executor would take several steps, and could fail between them.
func (t *translation) createTable(ddl *ast.DDL) error {
	d, err := t.databaseOf(ddl.Table)
	if err != nil {
		return err
	}
	name := strings.ToUpper(ddl.Table.Name.String())
	namesake := t.statement.lookup(d.id, catalog.KindTable, name)
	switch {
	case namesake != nil && ddl.IfNotExists && ddl.Temporary == (namesake.Session != 0):
		return nil
	case ddl.OptLike != nil:
		return t.createLike(d, name, ddl)
	}
	spec := cmp.Or(ddl.TableSpec, &ast.TableSpec{})
	if ddl.OptSelect != nil {
		if namesake != nil && ddl.Temporary != (namesake.Session != 0) {
			return unsupported("CREATE TABLE ... SELECT where a temporary table and a permanent one share the name")
		}
		if err := t.addSelected(d.qualify(name), ddl, spec); err != nil {
			return err
		}
	}
	create, err := t.bindColumns(ddl.Table, spec, d.collation)
	if err != nil {
		return err
	}
	table := definition{
		database: d, name: name, schema: create.PkSchema(), collation: create.Collation,
		temporary: ddl.Temporary, ifNotExists: ddl.IfNotExists,
	}
	table.comment, _ = create.TableOpts["comment"].(string)
	table.firstIdentity, _ = create.TableOpts["auto_increment"].(uint64)
	draft, err := t.draftOf(table, create, spec)
	if err != nil {
		return err
	}
	for _, key := range draft.Constraints {
		if key.Kind == catalog.Unique {
			columns := draft.NamesOf(key.Columns)
			for i, column := range columns {
				columns[i] = statement.QuotePath(column)
			}
			table.unique = append(table.unique, "CONSTRAINT "+statement.QuotePath(key.Name)+" UNIQUE ("+strings.Join(columns, ", ")+")")
		}
	}
	request, err := table.request(t.ctx)
	request.MySQL.Table = &draft.MySQL
	return t.add(request, err)
}

// draftOf works out a new table's indexes and constraints. Its columns get the ids that they will have.
func (t *translation) draftOf(table definition, create *plan.CreateTable, spec *ast.TableSpec) (*catalog.Table, error) {
	object := &catalog.Object{
		Kind: catalog.KindTable, Parent: table.database.id, Name: table.name, Owner: t.statement.access.Role(), Table: &catalog.Table{},
	}
	d := &draft{translation: t, database: table.database, object: object, Table: object.Table}
	for _, column := range table.schema.Schema {
		stored, err := storedType(column.Type)
		if err != nil {
			return nil, sqlerr.Explain(err, "column "+column.Name)
		}
		d.AddColumn(catalog.Column{
			Name: strings.ToUpper(column.Name), Type: stored, NotNull: !column.Nullable,
			MySQL: catalog.MySQLColumn{Name: column.Name, Type: spellType(column.Type)},
		})
	}
	if err := d.addRules(create, spec); err != nil {
		return nil, err
	}
	if table.temporary && len(d.MySQL.ForeignKeys) > 0 {
		return nil, unsupported("a foreign key on a temporary table")
	}
	drafted := t.statement.newTable(d.database, object)
	_, err := d.bindChecks(drafted)
	return d.Table, cmp.Or(err, d.checkReferences(t.statement.referencesFrom(drafted)))
}

// bindColumns has the executor read the columns and indexes of a definition.
func (t *translation) bindColumns(name ast.TableName, spec *ast.TableSpec, collation sql.CollationID) (*plan.CreateTable, error) {
	own := &ast.TableSpec{Columns: spec.Columns, Indexes: spec.Indexes, TableOpts: slices.Clip(spec.TableOpts)}
	if !slices.ContainsFunc(spec.TableOpts, func(option *ast.TableOption) bool {
		return strings.EqualFold(option.Name, "collate") || strings.EqualFold(option.Name, "character set")
	}) {
		own.TableOpts = append(own.TableOpts, &ast.TableOption{Name: "collate", Value: collation.Name()})
	}
	return t.bindSpec(name, own)
}

func (t *translation) bindSpec(name ast.TableName, spec *ast.TableSpec) (*plan.CreateTable, error) {
	bound, err := t.bind(&ast.DDL{Action: ast.CreateStr, Table: name, TableSpec: spec})
	if err != nil {
		return nil, err
	}
	return bound.(*plan.CreateTable), nil
}

// createLike copies all but the foreign keys, as MySQL does.
func (t *translation) createLike(d *database, name string, ddl *ast.DDL) error {
	original, err := t.table(ddl.OptLike.LikeTables[0])
	if err != nil {
		return err
	}
	request, err := parse("CREATE " + when(ddl.Temporary, "TEMPORARY ") + "TABLE " + d.qualify(name) + " LIKE " + original.qualified())
	declared := original.declared()
	declared.ForeignKeys = nil
	request.MySQL = statement.Declared{Table: &declared, Collation: original.object.MySQLCollation}
	return t.add(request, err)
}

// addSelected completes the columns of CREATE TABLE ... SELECT, and sets out how the table is filled.
func (t *translation) addSelected(qualified string, ddl *ast.DDL, spec *ast.TableSpec) error {
	query, err := t.bind(ddl.OptSelect.Select)
	if err != nil {
		return err
	}
	t.Fill = &ast.Insert{Action: ast.InsertStr, Table: ddl.Table, Rows: ddl.OptSelect.Select}
	for _, column := range query.Schema(t.ctx) {
		name := ast.NewColIdent(column.Name)
		selected := &ast.ColumnDefinition{Name: name, Type: ast.ColumnType{ResolvedType: column.Type}}
		// A column that is declared too takes its place among the query's.
		if i := slices.IndexFunc(spec.Columns, func(c *ast.ColumnDefinition) bool { return c.Name.Equal(name) }); i >= 0 && t.Fill.Columns.FindColumn(name) < 0 {
			selected = spec.Columns[i]
			spec.Columns = slices.Delete(spec.Columns, i, i+1)
		}
		spec.Columns, t.Fill.Columns = append(spec.Columns, selected), append(t.Fill.Columns, name)
	}
	t.Undo, err = parse("DROP TABLE " + qualified)
	return err
}
