// Package routine holds what procedures and functions have in common.
//
// A routine's signature is the kinds of its parameters' types, without their sizes.
// Routines of one name and different signatures are overloads, and a call picks
// the one that its arguments fit with the mildest casts.
//
// Bodies are run elsewhere: those of SQL procedures by package script, and those in other
// languages through package udf. The planner inlines SQL functions.
package routine

import (
	"slices"
	"strings"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
)

// Define checks the header of a routine, and returns its definition.
func Define(statement *syntax.CreateRoutine) (_ *catalog.Routine, err error) {
	defined := &catalog.Routine{
		ReturnsTable: statement.Returns == nil, NotNull: statement.NotNull, Language: statement.Language, Body: statement.Body.Text,
		Strict: statement.Strict, Immutable: statement.Immutable, Secure: statement.Secure, AsCaller: statement.AsCaller,
		Aggregate: statement.Aggregate, Window: statement.Window, Variadic: statement.Variadic,
	}
	if defined.Parameters, err = parameters("argument", statement.Parameters); err != nil {
		return nil, err
	}
	if defined.ReturnsTable {
		defined.Columns, err = parameters("column", statement.Columns)
	} else {
		defined.Returns, err = TypeOf(*statement.Returns)
	}
	return defined, err
}

func parameters(noun string, written []syntax.RoutineParameter) ([]catalog.Parameter, error) {
	var defined []catalog.Parameter
	for i, parameter := range written {
		t, err := TypeOf(parameter.Type)
		switch {
		case err != nil:
			return nil, err
		case position(defined, parameter.Name) >= 0:
			return nil, sqlerr.At(parameter.Pos(), sqlerr.Invalid, "%s %s is declared twice", noun, parameter.Name)
		case parameter.Default == nil && i > 0 && written[i-1].Default != nil:
			return nil, sqlerr.At(parameter.Pos(), sqlerr.Invalid, "argument %s needs a default, since it follows one that has a default", parameter.Name)
		}
		defined = append(defined, catalog.Parameter{Name: parameter.Name, Type: t, Constant: parameter.Constant})
		if parameter.Default != nil {
			defined[i].Default = parameter.Default.Text
		}
	}
	return defined, nil
}

func position(parameters []catalog.Parameter, name string) int {
	return slices.IndexFunc(parameters, func(p catalog.Parameter) bool { return p.Name == name })
}

// TypeOf returns the type that a name stands for.
func TypeOf(name syntax.TypeName) (vector.Type, error) {
	t, err := expr.ParseType(name.Name, name.Args)
	return t, sqlerr.Locate(err, name.Pos())
}

// ParseType returns the type that a text such as "NUMBER(10,2)" stands for.
func ParseType(text string) (vector.Type, error) {
	name, err := syntax.ParseTypeName(text)
	if err != nil {
		return vector.Type{}, sqlerr.New(sqlerr.Invalid, "%s is not a type", syntax.QuoteString(text))
	}
	return expr.ParseType(name.Name, name.Args)
}

// Signature spells the argument types of a name as the catalog keeps them, such as "(NUMBER, DATE)".
// It is "" for a name that has no list of them.
func Signature(name syntax.Name) (string, error) {
	if name.Signature == nil {
		return "", nil
	}
	kinds := make([]string, len(name.Signature))
	for i, written := range name.Signature {
		t, err := TypeOf(written)
		if err != nil {
			return "", err
		}
		kinds[i] = t.Kind.String()
	}
	return inParentheses(kinds), nil
}

func inParentheses(items []string) string { return "(" + strings.Join(items, ", ") + ")" }
