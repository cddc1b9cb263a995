package provider

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/statement"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
)

// parse reads a statement in Snowflake's SQL.
func parse(text string) (statement.Request, error) {
	parsed, err := syntax.Parse(text)
	return statement.Request{Statement: parsed, Text: text}, err
}

func unsupported(what string) error {
	return sqlerr.New(sqlerr.Unsupported, "%s is not supported in the MySQL dialect", what)
}

// definition is a table as MySQL declares it.
type definition struct {
	database      *database
	name, comment string
	schema        sql.PrimaryKeySchema
	collation     sql.CollationID
	// unique has the table's other keys, in our SQL.
	unique                 []string
	firstIdentity          uint64
	temporary, ifNotExists bool
}

func (d definition) request(ctx *sql.Context) (statement.Request, error) {
	var items []string
	declared := map[string]catalog.MySQLColumn{}
	for _, column := range d.schema.Schema {
		item, declaration, err := d.column(ctx, column)
		if err != nil {
			return statement.Request{}, sqlerr.Explain(err, "column "+column.Name)
		}
		items, declared[strings.ToUpper(column.Name)] = append(items, item), declaration
	}
	text := fmt.Sprintf("CREATE %sTABLE %s%s (%s)%s", when(d.temporary, "TEMPORARY "), when(d.ifNotExists, "IF NOT EXISTS "),
		d.database.qualify(strings.ToUpper(d.name)), strings.Join(append(items, d.keys()...), ", "), when(d.comment != "", " COMMENT = "+quoteText(d.comment)))
	request, err := parse(text)
	request.MySQL = statement.Declared{Columns: declared, Collation: spellCollation(d.collation)}
	return request, err
}

func (d definition) column(ctx *sql.Context, column *sql.Column) (item string, declared catalog.MySQLColumn, err error) {
	if column.Generated != nil {
		return "", declared, unsupported("a generated column")
	}
	t, err := withCollation(column.Type, cmp.Or(d.collation, sql.Collation_Default))
	if err != nil {
		return "", declared, err
	}
	stored, err := storedType(t)
	if err != nil {
		return "", declared, err
	}
	declared = catalog.MySQLColumn{Name: column.Name, Type: spellType(t)}
	item = fmt.Sprintf("%s %s%s", foldName(column.Name), stored, when(!column.Nullable || column.PrimaryKey, " NOT NULL"))
	if column.OnUpdate != nil {
		declared.OnUpdate = column.OnUpdate.String()
	}
	if column.AutoIncrement {
		item += fmt.Sprintf(" AUTOINCREMENT START %d INCREMENT 1", max(d.firstIdentity, 1))
	} else if column.Default != nil {
		declared.Default = column.Default.String()
		value, err := translateDefault(ctx, column.Default, t, stored)
		if err != nil {
			return "", declared, err
		}
		item += when(value != "", " DEFAULT "+value)
	}
	return item + when(column.Comment != "", " COMMENT "+quoteText(column.Comment)), declared, nil
}

// translateDefault returns a default in Snowflake's SQL, or "" if it is neither a constant nor the current time.
func translateDefault(ctx *sql.Context, value *sql.ColumnDefaultValue, t sql.Type, stored vector.Type) (string, error) {
	if spelled := strings.ToUpper(value.String()); strings.HasPrefix(spelled, "CURRENT_TIMESTAMP") || strings.HasPrefix(spelled, "NOW(") {
		return "CURRENT_TIMESTAMP()", nil
	}
	if !value.IsLiteral() {
		return "", nil
	}
	constant, err := value.Expr.Eval(ctx, nil)
	if err != nil || constant == nil {
		return "", err
	}
	constant, inRange, err := t.Convert(ctx, constant)
	if err != nil || inRange != sql.InRange {
		return "", sqlerr.New(sqlerr.Invalid, "invalid default value %s", value)
	}
	converted, err := fromMySQL(ctx, constant, t, stored)
	if err != nil || stored.Kind.IsSemiStructured() {
		return "", err
	}
	return quoteText(expr.Display(converted, time.UTC)), nil
}

func (d definition) keys() []string {
	var primary []string
	for _, position := range d.schema.PkOrdinals {
		primary = append(primary, foldName(d.schema.Schema[position].Name))
	}
	if primary == nil {
		return d.unique
	}
	return append([]string{"PRIMARY KEY (" + strings.Join(primary, ", ") + ")"}, d.unique...)
}

// spellCollation returns "" for the default.
func spellCollation(collation sql.CollationID) string {
	return when(collation != sql.Collation_Default && collation != sql.Collation_Unspecified, collation.Name())
}

func collationOf(object *catalog.Object) sql.CollationID {
	if collation, err := sql.ParseCollation("", object.MySQLCollation, false); err == nil && object.MySQLCollation != "" {
		return collation
	}
	return sql.Collation_Default
}

// foldName spells a MySQL name as the one that Snowflake's SQL finds without quotes.
func foldName(name string) string { return statement.QuotePath(strings.ToUpper(name)) }

func quoteText(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, "'", "''").Replace(text) + "'"
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
