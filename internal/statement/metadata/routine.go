package metadata

import (
	"cmp"
	"strings"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
)

var (
	procedureKinds = []catalog.Kind{catalog.KindProcedure}

	procedureListing = Listing{Kinds: procedureKinds, rows: routineRecords,
		Headings: `created_on TIMESTAMP, name, schema_name, is_builtin, is_aggregate, is_ansi, min_num_arguments NUMBER,
		max_num_arguments NUMBER, arguments, description, catalog_name, is_table_function, valid_for_clustering, is_secure`}

	procedureView = Listing{Kinds: procedureKinds, rows: routineRecords,
		Headings: `PROCEDURE_CATALOG, PROCEDURE_SCHEMA, PROCEDURE_NAME, PROCEDURE_OWNER, ARGUMENT_SIGNATURE, DATA_TYPE,
		PROCEDURE_LANGUAGE, PROCEDURE_DEFINITION` + historyHeadings}

	functionKinds = []catalog.Kind{catalog.KindFunction}

	functionListing = Listing{Kinds: functionKinds, rows: routineRecords,
		Headings: procedureListing.Headings + ", is_external_function, language"}

	functionView = Listing{Kinds: functionKinds, rows: routineRecords,
		Headings: `FUNCTION_CATALOG, FUNCTION_SCHEMA, FUNCTION_NAME, FUNCTION_OWNER, ARGUMENT_SIGNATURE, DATA_TYPE,
		FUNCTION_LANGUAGE, FUNCTION_DEFINITION, VOLATILITY, IS_NULL_CALL` + historyHeadings}
)

func routineRecords(in *Inspector, object *catalog.Object) ([]Record, error) {
	routine, required := object.Routine, 0
	kinds := joined(routine.Parameters, func(p catalog.Parameter) string {
		if p.Default != "" {
			return "DEFAULT " + p.Type.Kind.String()
		}
		required++
		return p.Type.Kind.String()
	})
	row, kind := in.recordOf(object), string(object.Kind)
	return []Record{row.with(Record{
		"is_builtin": "N", "is_aggregate": yOrN(routine.Aggregate), "is_ansi": "N", "valid_for_clustering": "N", "catalog_name": row["database_name"],
		"min_num_arguments": required, "max_num_arguments": len(routine.Parameters), "is_table_function": yOrN(routine.ReturnsTable),
		"arguments":   object.Name + kinds + " RETURN " + resultText(routine, func(t vector.Type) string { return t.Kind.String() }),
		"description": cmp.Or(object.Comment, "user-defined "+kind), "is_secure": yOrN(routine.Secure),
		"is_external_function": "N", "language": routine.Language,
		"volatility": either(routine.Immutable, "IMMUTABLE", "VOLATILE"), "is_null_call": either(routine.Strict, "NO", "YES"),

		kind + "_catalog": row["database_name"], kind + "_schema": row["schema_name"], kind + "_name": object.Name,
		kind + "_owner": object.Owner, kind + "_language": routine.Language, kind + "_definition": in.bodyOf(object),
		"argument_signature": namedKinds(routine), "data_type": resultText(routine, vector.Type.String),
		"created": object.Created, "last_altered": object.Altered, "comment": orNull(object.Comment),
	})}, nil
}

func (in *Inspector) bodyOf(object *catalog.Object) any {
	if in.IsSecret(object) {
		return nil
	}
	return object.Routine.Body
}

func describedRoutine(in *Inspector, object *catalog.Object) ([]Record, error) {
	routine := object.Routine
	var rows []Record
	add := func(property string, value any) { rows = append(rows, Record{"property": property, "value": value}) }
	add("signature", namedKinds(routine))
	add("returns", resultText(routine, vector.Type.String))
	add("language", routine.Language)
	add("null handling", either(routine.Strict, "RETURNS NULL ON NULL INPUT", "CALLED ON NULL INPUT"))
	add("volatility", either(routine.Immutable, "IMMUTABLE", "VOLATILE"))
	if object.Kind == catalog.KindProcedure {
		add("execute as", either(routine.AsCaller, "CALLER", "OWNER"))
	}
	add("body", in.bodyOf(object))
	if !in.IsSecret(object) {
		for _, clause := range handlerClauses(routine) {
			add(clause.name, clause.value)
		}
	}
	return rows, nil
}

// handlerClause is a clause that says where a handler is, with its value as DESCRIBE and as DDL spell it.
type handlerClause struct{ name, value, sql string }

func handlerClauses(routine *catalog.Routine) (clauses []handlerClause) {
	text := func(name, value string) {
		if value != "" {
			clauses = append(clauses, handlerClause{name, value, syntax.QuoteString(value)})
		}
	}
	list := func(name string, values []string) {
		var quoted []string
		for _, value := range values {
			quoted = append(quoted, syntax.QuoteString(value))
		}
		if items := strings.Join(quoted, ","); items != "" {
			clauses = append(clauses, handlerClause{name, "[" + items + "]", "(" + items + ")"})
		}
	}
	list("imports", routine.Imports)
	text("handler", routine.Handler)
	text("runtime_version", routine.RuntimeVersion)
	list("packages", routine.Packages)
	return clauses
}

// joined spells parameters as a list in parentheses.
func joined(parameters []catalog.Parameter, spell func(catalog.Parameter) string) string {
	items := make([]string, len(parameters))
	for i, parameter := range parameters {
		items[i] = spell(parameter)
	}
	return "(" + strings.Join(items, ", ") + ")"
}

func namedKinds(routine *catalog.Routine) string {
	return joined(routine.Parameters, func(p catalog.Parameter) string { return p.Name + " " + p.Type.Kind.String() })
}

func resultText(routine *catalog.Routine, spell func(vector.Type) string) string {
	if !routine.ReturnsTable {
		return spell(routine.Returns)
	}
	return "TABLE " + joined(routine.Columns, func(c catalog.Parameter) string { return syntax.QuoteName(c.Name) + " " + spell(c.Type) })
}

// routineHeader returns what follows the name in CREATE PROCEDURE or FUNCTION, up to the options.
func routineHeader(routine *catalog.Routine) string {
	parameters := joined(routine.Parameters, func(p catalog.Parameter) string {
		return syntax.QuoteName(p.Name) + " " + p.Type.String() + either(p.Constant, " constant", "") + either(p.Default != "", " default "+p.Default, "")
	})
	if routine.Variadic {
		parameters = strings.TrimSuffix(parameters, ")") + either(routine.Parameters == nil, "...)", ", ...)")
	}
	var clauses strings.Builder
	for _, clause := range handlerClauses(routine) {
		clauses.WriteString(" " + clause.name + " = " + clause.sql)
	}
	return parameters + " returns " + resultText(routine, vector.Type.String) + either(routine.NotNull, " not null", "") +
		" language " + routine.Language + either(routine.Strict, " strict", "") + either(routine.Immutable, " immutable", "") +
		either(routine.AsCaller, " execute as caller", "") + clauses.String()
}

func quotedBody(body string) string {
	if strings.Contains(body+"$", "$$") {
		return syntax.QuoteString(body)
	}
	return "$$" + body + "$$"
}
