package provider

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"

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

// createRequest returns the one statement of ours that does all of MySQL's CREATE TABLE.
// The executor would take several steps, and could fail between them.
func createRequest(ctx *sql.Context, create *plan.CreateTable) (statement.Request, error) {
	d, ours := create.Db.(*database)
	switch {
	case !ours:
		return statement.Request{}, sqlerr.New(sqlerr.Invalid, "database %s is read-only", create.Db.Name())
	case len(create.ForeignKeys()) > 0:
		return statement.Request{}, unsupported("FOREIGN KEY")
	case create.Select() != nil:
		return statement.Request{}, unsupported("CREATE TABLE ... SELECT")
	case len(create.Checks()) > 0:
		return statement.Request{}, unsupported("CHECK")
	}
	table := definition{
		database: d, name: create.Name(), schema: create.PkSchema(), collation: create.Collation,
		indexes: create.Indexes(), temporary: create.Temporary(), ifNotExists: create.IfNotExists(),
	}
	table.comment, _ = create.TableOpts["comment"].(string)
	table.firstIdentity, _ = create.TableOpts["auto_increment"].(uint64)
	return table.request(ctx)
}

func unsupported(what string) error {
	return sqlerr.New(sqlerr.Unsupported, "%s is not supported in the MySQL dialect", what)
}

// definition is a table as MySQL declares it.
type definition struct {
	database               *database
	name, comment          string
	schema                 sql.PrimaryKeySchema
	collation              sql.CollationID
	indexes                sql.IndexDefs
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
	keys, err := d.keys()
	if err != nil {
		return statement.Request{}, err
	}
	text := fmt.Sprintf("CREATE %sTABLE %s%s (%s)%s", when(d.temporary, "TEMPORARY "), when(d.ifNotExists, "IF NOT EXISTS "),
		d.database.qualify(strings.ToUpper(d.name)), strings.Join(append(items, keys...), ", "), when(d.comment != "", " COMMENT = "+quoteText(d.comment)))
	request, err := parse(text)
	request.MySQLColumns = declared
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

// keys returns the primary and unique keys. A plain index changes no result, and is not kept.
func (d definition) keys() (keys []string, err error) {
	var primary []string
	for _, position := range d.schema.PkOrdinals {
		primary = append(primary, foldName(d.schema.Schema[position].Name))
	}
	if primary != nil {
		keys = append(keys, "PRIMARY KEY ("+strings.Join(primary, ", ")+")")
	}
	for _, index := range d.indexes {
		var columns []string
		for _, column := range index.Columns {
			if (index.IsUnique() || index.IsPrimary()) && (column.Length > 0 || column.Name == "") {
				return nil, unsupported("a key on a prefix or an expression")
			}
			columns = append(columns, foldName(column.Name))
		}
		switch {
		case index.IsFullText() || index.IsSpatial() || index.IsVector():
			return nil, unsupported("a FULLTEXT, SPATIAL or VECTOR index")
		case index.IsUnique() && !index.IsPrimary():
			keys = append(keys, when(index.Name != "", "CONSTRAINT "+foldName(index.Name)+" ")+"UNIQUE ("+strings.Join(columns, ", ")+")")
		}
	}
	return keys, nil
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
