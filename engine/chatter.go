package engine

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/statement"
	"github.com/dyntab/dyntab/internal/vector"
)

// fixedVariables are MySQL's settings that would change what our statements do,
// were they heeded, each with what to do instead.
var fixedVariables = map[string]string{
	"autocommit":            "use BEGIN",
	"time_zone":             "use ALTER SESSION SET TIMEZONE",
	"transaction_read_only": "every transaction may write",
	"sql_select_limit":      "use LIMIT",
}

// SetSessionVariable implements sql.Session. It refuses to change one of fixedVariables.
func (s *session) SetSessionVariable(ctx *sql.Context, name string, value any) error {
	advice, fixed := fixedVariables[strings.ToLower(name)]
	if !fixed {
		return s.BaseSession.SetSessionVariable(ctx, name, value)
	}
	before, err := s.GetSessionVariable(ctx, name)
	if err != nil {
		return err
	}
	if err := s.BaseSession.SetSessionVariable(ctx, name, value); err != nil {
		return err
	}
	if after, err := s.GetSessionVariable(ctx, name); err != nil || after == before {
		return err
	}
	if err := s.BaseSession.SetSessionVariable(ctx, name, before); err != nil {
		return err
	}
	return sqlerr.New(sqlerr.Unsupported, "changing %s is not supported; %s", name, advice)
}

// authorizeChatter keeps an ordinary role to its own connection.
func (s *session) authorizeChatter(parsed ast.Statement) error {
	deed := ""
	switch parsed := parsed.(type) {
	case *ast.Kill:
		deed = "run KILL"
	case *ast.Show:
		if strings.EqualFold(parsed.Type, "processlist") {
			deed = "list the connections"
		}
	case *ast.Set:
		for _, assignment := range parsed.Exprs {
			if !slices.Contains([]ast.SetScope{ast.SetScope_None, ast.SetScope_Session, ast.SetScope_User}, assignment.Scope) {
				deed = "set a global variable"
			}
		}
	}
	if deed == "" {
		return nil
	}
	return s.statements.Rights().RequireAdministrator(deed)
}

// runChatter has go-mysql-server answer a statement about the connection. Such answers are short.
func runChatter(ctx *sql.Context, text string, parsed ast.Statement) (source, error) {
	schema, iter, _, err := gateway().QueryWithBindings(ctx, text, parsed, nil, nil)
	if err != nil {
		return source{}, withKind(err)
	}
	rows, err := sql.RowIterToRows(ctx, iter)
	if err != nil {
		return source{}, withKind(err)
	}
	if len(schema) == 0 || types.IsOkResultSchema(schema) {
		schema = sql.Schema{{Name: "status", Type: types.LongText}}
		rows = []sql.Row{{"Statement executed successfully."}}
	}
	columns := make([]statement.Column, len(schema))
	batch := &vector.Batch{Weights: vector.Ones(len(rows))}
	for i, column := range schema {
		values, err := chatterColumn(ctx, column.Type, rows, i)
		if err != nil {
			return source{}, withKind(err)
		}
		columns[i] = statement.Column{Name: column.Name, Type: values.Type}
		batch.Columns = append(batch.Columns, values)
	}
	unread := len(rows) > 0
	next := func() (*vector.Batch, error) {
		if !unread {
			return nil, io.EOF
		}
		unread = false
		return batch, nil
	}
	return source{columns: columns, next: next, close: func(*sql.Context) error { return nil }}, nil
}

// chatterColumn returns one column of rows: integers as numbers, and all else as MySQL spells it.
func chatterColumn(ctx *sql.Context, t sql.Type, rows []sql.Row, column int) (*vector.Vector, error) {
	values := vector.New(vector.VarcharType, len(rows))
	if types.IsInteger(t) {
		values = vector.New(vector.IntegerType, len(rows))
	}
	for i, row := range rows {
		if row[column] == nil {
			values.SetNull(i)
			continue
		}
		spelled, err := t.SQL(ctx, nil, row[column])
		if err != nil {
			return nil, err
		}
		value := vector.VarcharValue(spelled.ToString())
		if types.IsInteger(t) {
			if value, err = Decimal(value.Str).value(); err != nil {
				return nil, err
			}
		}
		values.Set(i, value)
	}
	return values, nil
}

// withKind makes an error of go-mysql-server's one of ours.
func withKind(err error) error {
	if _, ours := errors.AsType[*Error](err); ours {
		return err
	}
	return sqlerr.New(sqlerr.Invalid, "%w", err)
}
