package provider

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/dyntab/dyntab/internal/access"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
)

// alteration is an ALTER TABLE. Its actions change a draft, which is then checked against the rows and committed as one.
type alteration struct {
	draft
	old *table
	// nextIdentity is the value of AUTO_INCREMENT = n, or 0.
	nextIdentity uint64
}

func (t *translation) alterTable(alter *ast.AlterTable) error {
	old, err := t.table(alter.Table)
	switch {
	case err != nil:
		return err
	case len(alter.PartitionSpecs) > 0:
		return unsupported("altering partitions")
	}
	if err := t.statement.access.Rights().Require(access.Ownership, old.object); err != nil {
		return err
	}
	if len(alter.Statements) == 1 && alter.Statements[0].Action == ast.RenameStr {
		if done, err := t.move(old, alter.Statements[0].ToTables[0]); done {
			return err
		}
	}
	if old.object.Kind != catalog.KindTable {
		return sqlerr.New(sqlerr.Invalid, "%s is a %s, not a table", old.Name(), old.object.Kind)
	}
	if err := t.statement.access.Lock(old.object); err != nil {
		return err
	}
	object, was := old.object.Clone(), old.declared()
	object.Table.MySQL = catalog.MySQLTable{Indexes: slices.Clone(was.Indexes), Checks: slices.Clone(was.Checks), ForeignKeys: slices.Clone(was.ForeignKeys)}
	a := &alteration{draft: draft{translation: t, database: old.database, object: object, Table: object.Table}, old: old}
	for _, action := range alter.Statements {
		if err := a.apply(action); err != nil {
			return err
		}
	}
	return a.commit()
}

// move renames by a statement of ours, unless foreign keys may have to follow.
func (t *translation) move(old *table, to ast.TableName) (done bool, _ error) {
	d, err := t.databaseOf(to)
	switch {
	case err != nil:
		return true, err
	case len(old.declared().ForeignKeys) > 0 || len(t.statement.referencesTo(old)) > 0:
		return false, nil
	default:
		return true, t.add(parse("ALTER TABLE " + old.qualified() + " RENAME TO " + d.qualify(strings.ToUpper(to.Name.String()))))
	}
}

func (a *alteration) apply(action *ast.DDL) (err error) {
	switch {
	case action.Action == ast.RenameStr:
		if d, err := a.databaseOf(action.ToTables[0]); err != nil || d.id != a.database.id {
			return cmp.Or(err, unsupported("a move to another database with other changes, or with foreign keys,"))
		}
		a.object.Name = strings.ToUpper(action.ToTables[0].Name.String())
	case action.ColumnAction != "":
		return a.applyToColumn(action)
	case action.IndexSpec != nil:
		return a.applyToIndex(action)
	case action.ConstraintAction == ast.AddStr:
		return a.addConstraint(action.TableSpec.Constraints[0])
	case action.ConstraintAction == ast.DropStr:
		return a.dropConstraint(action.TableSpec.Constraints[0])
	case action.DefaultSpec != nil:
		return a.setDefault(action.DefaultSpec)
	case action.AutoIncSpec != nil:
		a.nextIdentity, err = strconv.ParseUint(ast.String(action.AutoIncSpec.Value), 10, 64)
	case action.AlterCommentSpec != nil:
		a.object.Comment = action.AlterCommentSpec.Comment
	case action.AlterCollationSpec != nil:
		return a.setCollation(action.AlterCollationSpec)
	// The parser leaves nothing of ENGINE, ALGORITHM, LOCK and the like, which change no result.
	case !reflect.DeepEqual(action, &ast.DDL{Action: action.Action, Table: action.Table, Auth: action.Auth}):
		return unsupported("this form of ALTER TABLE")
	}
	return err
}

var indexConstraints = map[string]sql.IndexConstraint{
	ast.PrimaryStr: sql.IndexConstraint_Primary, ast.UniqueStr: sql.IndexConstraint_Unique,
	ast.FulltextStr: sql.IndexConstraint_Fulltext, ast.SpatialStr: sql.IndexConstraint_Spatial, ast.VectorStr: sql.IndexConstraint_Vector,
}

func (a *alteration) applyToIndex(action *ast.DDL) error {
	spec := action.IndexSpec
	name := spec.ToName.String()
	if spec.Type == ast.PrimaryStr {
		name = "PRIMARY"
	}
	switch verb := strings.ToLower(spec.Action); {
	case verb == "disable", verb == "enable": // These leave unique keys in force.
		return nil
	case action.IfNotExists && a.hasIndex(name), action.IfExists && !a.hasIndex(name):
		return nil
	case verb == ast.DropStr:
		return a.dropIndex(name)
	case verb == ast.RenameStr:
		return a.renameIndex(spec.FromName.String(), name)
	case verb != ast.CreateStr || spec.Predicate != nil:
		return unsupported("this form of index")
	}
	index := &sql.IndexDef{Name: name, Constraint: indexConstraints[spec.Type]}
	for _, field := range spec.Fields {
		column := sql.IndexColumn{Name: field.Column.String()}
		if field.Length != nil {
			column.Length, _ = strconv.ParseInt(string(field.Length.Val), 10, 16) // It is an integer, and one that is too large is capped.
		}
		index.Columns = append(index.Columns, column)
	}
	return a.addIndex(index)
}

func (a *alteration) applyToColumn(action *ast.DDL) error {
	if action.ColumnAction == ast.AddStr {
		return a.defineColumn(-1, action)
	}
	i := a.find(action.Column.String())
	switch {
	case i < 0 && action.ColumnAction == ast.DropStr:
		return sql.ErrCantDropFieldOrKey.New(action.Column.String())
	case i < 0:
		return sql.ErrTableColumnNotFound.New(a.old.Name(), action.Column.String())
	case action.ColumnAction == ast.DropStr:
		return a.dropColumn(i)
	case action.ColumnAction == ast.RenameStr:
		return a.renameColumn(i, action.ToColumn.String())
	default:
		return a.defineColumn(i, action)
	}
}

// defineColumn replaces the column at a position, or for -1 adds one.
func (a *alteration) defineColumn(i int, action *ast.DDL) error {
	bound, err := a.bindColumns(a.name(), action.TableSpec, collationOf(a.object))
	if err != nil {
		return err
	}
	written := bound.PkSchema().Schema[0]
	column, err := a.newColumn(written)
	switch {
	case err != nil:
		return err
	case i >= 0:
		was := a.Columns[i]
		if err := a.renameColumn(i, written.Name); err != nil {
			return err
		}
		column.ID, column.Name, column.NotNull = was.ID, a.Columns[i].Name, column.NotNull || slices.Contains(a.PrimaryKey(), was.ID)
		if column.IsIdentity() && was.IsIdentity() {
			column.Identity = was.Identity
		}
		a.Columns[i] = column
	case a.find(written.Name) >= 0:
		return sql.ErrColumnExists.New(written.Name)
	default:
		i = a.IndexOfID(a.AddColumn(column))
	}
	if order := action.ColumnOrder; order != nil {
		column, a.Columns = a.Columns[i], slices.Concat(a.Columns[:i], a.Columns[i+1:])
		after := a.find(order.AfterColumn.String())
		if after < 0 && !order.First {
			return sql.ErrTableColumnNotFound.New(a.old.Name(), order.AfterColumn.String())
		}
		a.Columns = slices.Insert(a.Columns, after+1, column)
	}
	return a.addRules(bound, action.TableSpec)
}

func (a *alteration) newColumn(written *sql.Column) (catalog.Column, error) {
	item, declared, err := definition{collation: collationOf(a.object)}.column(a.ctx, written)
	if err != nil {
		return catalog.Column{}, sqlerr.Explain(err, "column "+written.Name)
	}
	request, err := parse("CREATE TABLE t (" + item + ")")
	if err != nil {
		return catalog.Column{}, err
	}
	column, err := a.statement.access.NewColumn(a.object, request.Statement.(*syntax.CreateTable).Columns[0])
	column.MySQL = declared
	return column, err
}

func (a *alteration) setDefault(spec *ast.DefaultSpec) error {
	i := a.find(spec.Column.String())
	if i < 0 {
		return sql.ErrTableColumnNotFound.New(a.old.Name(), spec.Column.String())
	}
	column := &a.Columns[i]
	written := &ast.ColumnDefinition{Name: spec.Column, Type: ast.ColumnType{ResolvedType: columnType(*column), Default: spec.Value}}
	bound, err := a.bindSpec(a.name(), &ast.TableSpec{Columns: []*ast.ColumnDefinition{written}})
	if err != nil {
		return err
	}
	if column.IsIdentity() && spec.Value != nil {
		return sql.ErrInvalidColumnDefaultValue.New(spec.Column.String())
	}
	with, err := a.newColumn(bound.PkSchema().Schema[0])
	column.Default, column.Context, column.MySQL.Default = with.Default, with.Context, with.MySQL.Default
	return err
}

// The parser gives the same tree for a new default and for a conversion of the columns.
var convertsColumns = regexp.MustCompile(`(?i)\bCONVERT\s+TO\s+CHAR`)

func (a *alteration) setCollation(spec *ast.AlterCollationSpec) error {
	collation, err := sql.ParseCollation(spec.CharacterSet, spec.Collation, false)
	if a.object.MySQLCollation = spellCollation(collation); err != nil || !convertsColumns.MatchString(a.text) {
		return err
	}
	for i, column := range a.Columns {
		if text, is := columnType(column).(sql.TypeWithCollation); is && text.Collation() != sql.Collation_binary {
			converted, err := text.WithNewCollation(collation)
			if err != nil {
				return err
			}
			a.Columns[i].MySQL.Type = spellType(converted)
		}
	}
	return nil
}

// mentions returns the parsed text of a check, and the columns in it.
func mentions(check catalog.MySQLCheck) (parsed ast.Expr, columns []*ast.ColName, err error) {
	if parsed, err = parseExpression(check.Expression); err != nil {
		return nil, nil, err
	}
	err = ast.Walk(func(node ast.SQLNode) (bool, error) {
		if column, is := node.(*ast.ColName); is {
			columns = append(columns, column)
		}
		return true, nil
	}, parsed)
	return parsed, columns, err
}

func (a *alteration) renameColumn(i int, to string) error {
	from := a.Columns[i].Name
	if other := a.find(to); other >= 0 && other != i {
		return sql.ErrColumnExists.New(to)
	}
	if a.Columns[i].MySQL.Name = to; strings.EqualFold(from, to) {
		return nil
	}
	a.Columns[i].Name = strings.ToUpper(to)
	for k, check := range a.MySQL.Checks {
		parsed, columns, err := mentions(check)
		if err != nil {
			return err
		}
		for _, column := range columns {
			if column.Name.EqualString(from) {
				column.Name = ast.NewColIdent(to)
			}
		}
		a.MySQL.Checks[k].Expression = ast.String(parsed)
	}
	return nil
}

// dropColumn takes the column out of its indexes, and drops the checks that are about it alone.
func (a *alteration) dropColumn(i int) error {
	dropped := a.Columns[i]
	if len(a.Columns) == 1 {
		return sqlerr.New(sqlerr.Invalid, "cannot drop %s, the only column of table %s", shownName(dropped.Name), a.old.Name())
	}
	for _, key := range a.MySQL.ForeignKeys {
		if slices.Contains(key.Columns, dropped.ID) {
			return sql.ErrForeignKeyDropColumn.New(shownName(dropped.Name), key.Name)
		}
	}
	a.Columns = slices.Delete(a.Columns, i, i+1)
	for k, key := range a.Constraints {
		if at := slices.Index(key.Columns, dropped.ID); at >= 0 && key.Kind == catalog.ForeignKey {
			a.Constraints[k].Columns = nil
		} else {
			a.Constraints[k].Columns = without(key.Columns, at)
		}
	}
	for k, index := range a.MySQL.Indexes {
		at := slices.Index(index.Columns, dropped.ID)
		a.MySQL.Indexes[k].Columns, a.MySQL.Indexes[k].Prefixes = without(index.Columns, at), without(index.Prefixes, at)
	}
	a.Constraints = slices.DeleteFunc(a.Constraints, func(key catalog.Constraint) bool { return len(key.Columns) == 0 })
	a.MySQL.Indexes = slices.DeleteFunc(a.MySQL.Indexes, func(index catalog.MySQLIndex) bool { return len(index.Columns) == 0 })
	a.MySQL.Checks = slices.DeleteFunc(a.MySQL.Checks, func(check catalog.MySQLCheck) bool {
		_, columns, _ := mentions(check) // One that does not parse stays, and is reported when it is bound.
		return len(columns) > 0 && !slices.ContainsFunc(columns, func(c *ast.ColName) bool { return !c.Name.EqualString(dropped.Name) })
	})
	return nil
}

// without returns a list that lacks a position, if it has that one.
func without[T any](list []T, at int) []T {
	if at < 0 || at >= len(list) {
		return list
	}
	return slices.Concat(list[:at], list[at+1:])
}
