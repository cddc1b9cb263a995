package provider

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
)

// draft is the definition of a table while CREATE or ALTER adds and drops its indexes and constraints.
type draft struct {
	*translation
	*catalog.Table
	database *database
	object   *catalog.Object
}

func (d *draft) name() ast.TableName {
	return ast.TableName{DbQualifier: ast.NewTableIdent(d.database.Name()), Name: ast.NewTableIdent(shownName(d.object.Name))}
}

// find returns the position of a column, or -1.
func (d *draft) find(name string) int {
	return slices.IndexFunc(d.Columns, func(c catalog.Column) bool { return strings.EqualFold(c.Name, name) })
}

func (d *draft) idsOf(names []string) (ids []catalog.ColumnID, _ error) {
	for _, name := range names {
		i := d.find(name)
		if i < 0 {
			return nil, sql.ErrKeyColumnDoesNotExist.New(name)
		}
		if slices.Contains(ids, d.Columns[i].ID) {
			return nil, sql.ErrColumnExists.New(name)
		}
		ids = append(ids, d.Columns[i].ID)
	}
	return ids, nil
}

// addRules adds the keys, indexes and constraints of some columns that have been added.
func (d *draft) addRules(bound *plan.CreateTable, spec *ast.TableSpec) error {
	indexes := slices.Clone(bound.Indexes())
	if schema := bound.PkSchema(); len(schema.PkOrdinals) > 0 && !slices.ContainsFunc(indexes, (*sql.IndexDef).IsPrimary) {
		primary := &sql.IndexDef{Constraint: sql.IndexConstraint_Primary}
		for _, position := range schema.PkOrdinals {
			primary.Columns = append(primary.Columns, sql.IndexColumn{Name: schema.Schema[position].Name})
		}
		indexes = append(indexes, primary)
	}
	for _, index := range indexes {
		if err := d.addIndex(index); err != nil {
			return err
		}
	}
	constraints := slices.Clone(spec.Constraints)
	for _, column := range spec.Columns {
		if column.Type.ForeignKeyDef != nil {
			key := *column.Type.ForeignKeyDef
			key.Source = ast.Columns{column.Name}
			constraints = append(constraints, &ast.ConstraintDefinition{Details: &key})
		}
	}
	for _, constraint := range constraints {
		if err := d.addConstraint(constraint); err != nil {
			return err
		}
	}
	return nil
}

// indexNamed returns the position of a name among the table's keys, and among its plain indexes. Either is -1 if it is not there.
func (d *draft) indexNamed(name string) (key, plain int) {
	key = slices.IndexFunc(d.Constraints, func(c catalog.Constraint) bool {
		return c.Kind != catalog.ForeignKey && strings.EqualFold(keyName(d.Table, c), name)
	})
	return key, slices.IndexFunc(d.MySQL.Indexes, func(index catalog.MySQLIndex) bool { return strings.EqualFold(index.Name, name) })
}

func (d *draft) hasIndex(name string) bool { return max(d.indexNamed(name)) >= 0 }

func (d *draft) addIndex(index *sql.IndexDef) error {
	var names []string
	var prefixes []uint16
	for _, column := range index.Columns {
		names, prefixes = append(names, column.Name), append(prefixes, uint16(column.Length))
	}
	if slices.Max(prefixes) == 0 {
		prefixes = nil
	}
	switch unique := index.IsUnique() || index.IsPrimary(); {
	case index.IsFullText() || index.IsSpatial() || index.IsVector():
		return unsupported("a FULLTEXT, SPATIAL or VECTOR index")
	case slices.Contains(names, "") || unique && prefixes != nil:
		return unsupported("an index on an expression, or a unique one on a prefix,")
	case index.IsPrimary() && d.PrimaryKey() != nil:
		return sql.ErrMultiplePrimaryKeysDefined.New()
	case !index.IsPrimary() && d.hasIndex(index.Name):
		return sql.ErrDuplicateKey.New(index.Name)
	}
	ids, err := d.idsOf(names)
	if err != nil {
		return err
	}
	name := index.Name
	for n := 1; !index.IsPrimary() && (name == "" || d.hasIndex(name)); n++ {
		name = names[0] + when(n > 1, fmt.Sprint("_", n))
	}
	switch {
	case index.IsPrimary():
		d.Constraints = append(d.Constraints, catalog.Constraint{Kind: catalog.PrimaryKey, Name: "PRIMARY", Columns: ids})
		for _, id := range ids {
			d.Columns[d.IndexOfID(id)].NotNull = true
		}
	case index.IsUnique():
		d.Constraints = append(d.Constraints, catalog.Constraint{Kind: catalog.Unique, Name: storedKeyName(name), Columns: ids})
	default:
		d.MySQL.Indexes = append(d.MySQL.Indexes, catalog.MySQLIndex{Name: name, Columns: ids, Prefixes: prefixes})
	}
	return nil
}

// storedKeyName is the inverse of shownName, as far as there is one.
func storedKeyName(name string) string {
	if name == strings.ToLower(name) {
		return strings.ToUpper(name)
	}
	return name
}

func (d *draft) dropIndex(name string) error {
	switch key, plain := d.indexNamed(name); {
	case key >= 0:
		d.Constraints = slices.Delete(d.Constraints, key, key+1)
	case plain >= 0:
		d.MySQL.Indexes = slices.Delete(d.MySQL.Indexes, plain, plain+1)
	default:
		return sql.ErrCantDropFieldOrKey.New(name)
	}
	return nil
}

func (d *draft) renameIndex(from, to string) error {
	switch key, plain := d.indexNamed(from); {
	case d.hasIndex(to):
		return sql.ErrDuplicateKey.New(to)
	case key >= 0 && d.Constraints[key].Kind == catalog.Unique:
		d.Constraints[key].Name = storedKeyName(to)
	case plain >= 0:
		d.MySQL.Indexes[plain].Name = to
	default:
		return sqlerr.New(sqlerr.NotFound, "table %s has no index %s to rename", shownName(d.object.Name), from)
	}
	return nil
}

func (d *draft) checkNamed(name string) int {
	return slices.IndexFunc(d.MySQL.Checks, func(c catalog.MySQLCheck) bool { return strings.EqualFold(c.Name, name) })
}

func (d *draft) foreignKeyNamed(name string) int {
	return slices.IndexFunc(d.MySQL.ForeignKeys, func(k catalog.MySQLForeignKey) bool { return strings.EqualFold(k.Name, name) })
}

var referentialActions = map[ast.ReferenceAction]sql.ForeignKeyReferentialAction{
	ast.DefaultAction: sql.ForeignKeyReferentialAction_DefaultAction, ast.Restrict: sql.ForeignKeyReferentialAction_Restrict,
	ast.Cascade: sql.ForeignKeyReferentialAction_Cascade, ast.NoAction: sql.ForeignKeyReferentialAction_NoAction,
	ast.SetNull: sql.ForeignKeyReferentialAction_SetNull,
}

func (d *draft) addConstraint(constraint *ast.ConstraintDefinition) error {
	named, infix := d.foreignKeyNamed, "ibfk"
	check, isCheck := constraint.Details.(*ast.CheckConstraintDefinition)
	if isCheck {
		named, infix = d.checkNamed, "chk"
	}
	name := constraint.Name
	if named(name) >= 0 {
		return sqlerr.New(sqlerr.Exists, "constraint %s already exists in table %s", name, shownName(d.object.Name))
	}
	for n := 1; name == "" || named(name) >= 0; n++ {
		name = fmt.Sprintf("%s_%s_%d", shownName(d.object.Name), infix, n)
	}
	if !isCheck {
		return d.addForeignKey(name, constraint.Details.(*ast.ForeignKeyDefinition))
	}
	// Either would be evaluated with the rights and the variables of whoever writes.
	err := ast.Walk(func(node ast.SQLNode) (bool, error) {
		column, isColumn := node.(*ast.ColName)
		if _, isQuery := node.(*ast.Subquery); isQuery || isColumn && strings.HasPrefix(column.Name.String(), "@") {
			return false, sqlerr.New(sqlerr.Invalid, "check constraint %s cannot have a subquery or a variable", name)
		}
		if isColumn {
			column.Qualifier = ast.TableName{}
		}
		return true, nil
	}, check.Expr)
	d.MySQL.Checks = append(d.MySQL.Checks, catalog.MySQLCheck{Name: name, Expression: ast.String(check.Expr), Enforced: check.Enforced})
	return err
}

func (d *draft) addForeignKey(name string, written *ast.ForeignKeyDefinition) error {
	key := catalog.MySQLForeignKey{
		Name: name, Parent: strings.ToLower(written.ReferencedTable.Name.String()), ParentColumns: namesOf(written.ReferencedColumns),
		OnDelete: string(referentialActions[written.OnDelete]), OnUpdate: string(referentialActions[written.OnUpdate]),
	}
	var err error
	if key.Columns, err = d.idsOf(namesOf(written.Source)); err != nil {
		return err
	}
	container := written.ReferencedTable.DbQualifier.String()
	notNull := slices.IndexFunc(key.Columns, func(id catalog.ColumnID) bool { return d.Columns[d.IndexOfID(id)].NotNull })
	switch {
	case container != "" && !strings.EqualFold(container, d.database.Name()):
		return unsupported("a foreign key to another database")
	case key.OnDelete == "" || key.OnUpdate == "":
		return unsupported("a foreign key with SET DEFAULT")
	case len(key.Columns) != len(key.ParentColumns):
		return sql.ErrForeignKeyColumnCountMismatch.New()
	case notNull >= 0 && (written.OnDelete == ast.SetNull || written.OnUpdate == ast.SetNull):
		return sql.ErrForeignKeySetNullNonNullable.New(written.Source[notNull].String())
	}
	d.MySQL.ForeignKeys = append(d.MySQL.ForeignKeys, key)
	// MySQL gives a foreign key an index if it has none, and migrations go on to drop that by name.
	serves := func(ids []catalog.ColumnID) bool {
		return slices.Equal(ids[:min(len(ids), len(key.Columns))], key.Columns)
	}
	if !d.hasIndex(name) && !slices.ContainsFunc(d.Constraints, func(c catalog.Constraint) bool { return serves(c.Columns) }) &&
		!slices.ContainsFunc(d.MySQL.Indexes, func(index catalog.MySQLIndex) bool { return serves(index.Columns) }) {
		d.MySQL.Indexes = append(d.MySQL.Indexes, catalog.MySQLIndex{Name: name, Columns: key.Columns})
	}
	return nil
}

func namesOf(columns ast.Columns) (names []string) {
	for _, column := range columns {
		names = append(names, column.String())
	}
	return names
}

func (d *draft) dropConstraint(constraint *ast.ConstraintDefinition) error {
	_, onlyCheck := constraint.Details.(*ast.CheckConstraintDefinition)
	_, onlyForeign := constraint.Details.(*ast.ForeignKeyDefinition)
	if i := d.checkNamed(constraint.Name); i >= 0 && !onlyForeign {
		d.MySQL.Checks = slices.Delete(d.MySQL.Checks, i, i+1)
	} else if i := d.foreignKeyNamed(constraint.Name); i >= 0 && !onlyCheck {
		d.MySQL.ForeignKeys = slices.Delete(d.MySQL.ForeignKeys, i, i+1)
	} else if key, _ := d.indexNamed(constraint.Name); key >= 0 && !onlyCheck && !onlyForeign {
		return d.dropIndex(constraint.Name)
	} else {
		return sql.ErrUnknownConstraint.New(constraint.Name)
	}
	return nil
}

// checkReferences fails if a foreign key has no other end. With FOREIGN_KEY_CHECKS off, its table may be still to come.
func (d *draft) checkReferences(references []*reference) error {
	for _, r := range references {
		if r.broken != nil && (checksForeignKeys(d.ctx) || !sql.ErrTableNotFound.Is(r.broken)) {
			return r.broken
		}
	}
	return nil
}

func parseExpression(text string) (ast.Expr, error) {
	parsed, err := ast.Parse("SELECT " + text)
	if err != nil {
		return nil, err
	}
	return parsed.(*ast.Select).SelectExprs[0].(*ast.AliasedExpr).Expr, nil
}

// bindChecks returns the checks as expressions over a row of the drafted table.
func (d *draft) bindChecks(drafted *table) (sql.CheckConstraints, error) {
	if len(d.MySQL.Checks) == 0 {
		return nil, nil
	}
	spec := &ast.TableSpec{}
	for _, column := range drafted.schema {
		spec.Columns = append(spec.Columns, &ast.ColumnDefinition{Name: ast.NewColIdent(column.Name), Type: ast.ColumnType{ResolvedType: column.Type}})
	}
	for _, check := range d.MySQL.Checks {
		parsed, err := parseExpression(check.Expression)
		if err != nil {
			return nil, err
		}
		details := &ast.CheckConstraintDefinition{Expr: parsed, Enforced: check.Enforced}
		spec.Constraints = append(spec.Constraints, &ast.ConstraintDefinition{Name: check.Name, Details: details})
	}
	bound, err := d.bindSpec(d.name(), spec)
	if err != nil {
		return nil, sqlerr.Explain(err, "a check constraint")
	}
	return bound.Checks(), nil
}
