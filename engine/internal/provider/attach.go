package provider

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/bind"
)

const attachedBatchRows = 1024

// Attached is a database of another provider.
type Attached struct {
	Provider   sql.DatabaseProvider
	Database   string
	NewSession func() sql.Session
}

// connect finds the database in a new session, which sees what has been committed by now.
func (a Attached) connect(parent context.Context) (*sql.Context, sql.Database, error) {
	ctx := sql.NewContext(parent, sql.WithSession(a.NewSession()))
	database, err := a.Provider.Database(ctx, a.Database)
	if err != nil {
		return nil, nil, sqlerr.New(sqlerr.NotFound, "attached database %s: %w", a.Database, err)
	}
	return ctx, database, nil
}

// Check fails if the provider has no such database.
func (a Attached) Check() error {
	_, _, err := a.connect(context.Background())
	return err
}

func (a Attached) open(parent context.Context, name string) (*sql.Context, sql.Table, error) {
	ctx, database, err := a.connect(parent)
	if err != nil {
		return nil, nil, err
	}
	table, exists, err := database.GetTableInsensitive(ctx, name)
	if err == nil && !exists {
		err = sqlerr.New(sqlerr.NotFound, "table %s does not exist in attached database %s", name, a.Database)
	}
	return ctx, table, err
}

// Relation is a statement.Attachment.
func (a Attached) Relation(name string) (*bind.Relation, error) {
	ctx, table, err := a.open(context.Background(), name)
	if err != nil {
		return nil, err
	}
	schema := table.Schema(ctx)
	relation := &bind.Relation{Name: strings.ToUpper(table.Name()), Attached: true}
	types := make([]vector.Type, len(schema))
	for i, column := range schema {
		if column.Virtual {
			return nil, sqlerr.New(sqlerr.Unsupported, "the virtual column %s of attached table %s is not supported", column.Name, name)
		}
		if types[i], err = storedType(column.Type); err != nil {
			return nil, sqlerr.Explain(err, "column "+column.Name)
		}
		relation.Columns = append(relation.Columns, bind.Column{ID: uint32(i + 1), Name: strings.ToUpper(column.Name), Type: types[i]})
	}
	relation.Read = func(parent context.Context, emit func(*vector.Batch) error) error {
		ctx, table, err := a.open(parent, name)
		if err != nil {
			return err
		}
		if !table.Schema(ctx).Equals(schema) {
			return sqlerr.New(sqlerr.Conflict, "attached table %s was altered while the statement ran", name)
		}
		return readTable(ctx, table, types, emit)
	}
	return relation, nil
}

func readTable(ctx *sql.Context, table sql.Table, types []vector.Type, emit func(*vector.Batch) error) (err error) {
	partitions, err := table.Partitions(ctx)
	if err != nil {
		return err
	}
	iter := sql.NewTableRowIter(ctx, table, partitions)
	defer func() { err = errors.Join(err, iter.Close(ctx)) }()
	for ended := false; !ended; {
		var rows []sql.Row
		for len(rows) < attachedBatchRows && !ended {
			row, err := iter.Next(ctx)
			if ended = errors.Is(err, io.EOF); err != nil && !ended {
				return err
			} else if !ended {
				rows = append(rows, row)
			}
		}
		if len(rows) == 0 {
			break
		}
		batch := &vector.Batch{Columns: make([]*vector.Vector, len(types)), Weights: vector.Ones(len(rows))}
		for i, column := range table.Schema(ctx) {
			if batch.Columns[i], err = gather(ctx, column.Type, rows, i, types[i]); err != nil {
				return sqlerr.Explain(err, "column "+column.Name)
			}
		}
		if err := emit(batch); err != nil {
			return err
		}
	}
	return nil
}
