package engine

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"strings"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

func init() { sql.Register("dyntab", sqlDriver{}) }

// Connector lets database/sql use the database, as root: pass it to [sql.OpenDB].
// Closing the sql.DB leaves the database open.
func (db *DB) Connector() driver.Connector { return connector{db} }

// sqlDriver opens the folder that a data source name gives, or for "" or ":memory:" a new database in memory.
type sqlDriver struct{}

func openDataSource(name string) (*DB, error) {
	switch {
	case name == ":memory:":
		return Open(Options{})
	case strings.Contains(name, "?") || strings.Contains(name, "://"):
		return nil, sqlerr.New(sqlerr.Invalid, "data source %q must be a folder or :memory:; for options, use engine.Open and DB.Connector", name)
	default:
		return Open(Options{Dir: name})
	}
}

// OpenConnector is what sql.Open calls, so all the connections of a sql.DB share one database.
func (sqlDriver) OpenConnector(name string) (driver.Connector, error) {
	db, err := openDataSource(name)
	if err != nil {
		return nil, err
	}
	return owningConnector{connector{db}}, nil
}

// Open gives a connection that has a database to itself.
func (sqlDriver) Open(name string) (driver.Conn, error) {
	db, err := openDataSource(name)
	if err != nil {
		return nil, err
	}
	conn, err := db.Connect()
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &driverConn{conn: conn, close: db.Close}, nil
}

type connector struct{ db *DB }

func (connector) Driver() driver.Driver { return sqlDriver{} }

func (c connector) Connect(context.Context) (driver.Conn, error) {
	conn, err := c.db.Connect()
	if err != nil {
		return nil, err
	}
	return &driverConn{conn: conn, close: conn.Close}, nil
}

// owningConnector closes its database with the sql.DB.
type owningConnector struct{ connector }

func (c owningConnector) Close() error { return c.db.Close() }

// driverConn is a Conn as database/sql wants it.
type driverConn struct {
	conn  *Conn
	close func() error
	// rows are those of the latest query, and tx is the open sql.Tx. Either may be nil.
	rows *Rows
	tx   *driverTx
}

var _ interface {
	driver.ConnBeginTx
	driver.ExecerContext
	driver.QueryerContext
	driver.NamedValueChecker
	driver.SessionResetter
	driver.Validator
	driver.Pinger
} = (*driverConn)(nil)

func (c *driverConn) Close() error  { return c.close() }
func (c *driverConn) IsValid() bool { return !c.conn.closed.Load() }

func (c *driverConn) Ping(context.Context) error {
	if !c.IsValid() {
		return driver.ErrBadConn
	}
	return nil
}

func (c *driverConn) ResetSession(ctx context.Context) error { return c.Ping(ctx) }

// CheckNamedValue leaves arguments as they are, since the default would make text of a Decimal and bytes of JSON.
func (c *driverConn) CheckNamedValue(*driver.NamedValue) error { return nil }

func (c *driverConn) ExecContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Result, error) {
	var total Result
	err := c.conn.eachStatement(ctx, text, len(args), func(text string) error {
		return c.run(ctx, func() error {
			result, err := c.conn.execOne(ctx, text, plainArguments(args))
			total.add(result)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	if c.conn.session.speaksMySQL(ctx) {
		return mysqlResult{total}, nil
	}
	return driver.RowsAffected(total.RowsAffected), nil // whose LastInsertId is an error
}

type mysqlResult struct{ result Result }

func (r mysqlResult) RowsAffected() (int64, error) { return r.result.RowsAffected, nil }
func (r mysqlResult) LastInsertId() (int64, error) { return r.result.LastInsertID, nil }

func (c *driverConn) QueryContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Rows, error) {
	err := c.run(ctx, func() (err error) {
		c.rows, err = c.conn.Query(ctx, text, plainArguments(args)...)
		return err
	})
	if err != nil {
		return nil, err
	}
	return driverRows{rows: c.rows, columns: c.rows.Columns()}, nil
}

// run starts a statement. A sql.Tx or sql.Conn may do so while it still reads the rows of the one before.
func (c *driverConn) run(ctx context.Context, start func() error) error {
	if c.rows != nil {
		if err := c.rows.readAhead(ctx); err != nil {
			return err
		}
		c.rows = nil
	}
	if c.tx != nil {
		return c.tx.run(ctx, start)
	}
	return start()
}

func plainArguments(args []driver.NamedValue) []any {
	plain := make([]any, len(args))
	for i, arg := range args {
		if plain[i] = arg.Value; arg.Name != "" {
			plain[i] = sql.Named(arg.Name, arg.Value)
		}
	}
	return plain
}

func (c *driverConn) Begin() (driver.Tx, error) {
	return c.BeginTx(context.Background(), driver.TxOptions{})
}

func (c *driverConn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	switch level := sql.IsolationLevel(options.Isolation); {
	case level > sql.LevelReadCommitted:
		return nil, sqlerr.New(sqlerr.Unsupported, "the isolation level %s is not supported; transactions are Read Committed", level)
	case c.tx != nil || c.inTransaction():
		return nil, sqlerr.New(sqlerr.Invalid, "the connection already has a transaction open")
	}
	if _, err := c.ExecContext(ctx, "BEGIN", nil); err != nil {
		return nil, err
	}
	if options.ReadOnly {
		c.conn.session.statements.MakeTransactionReadOnly()
	}
	c.tx = &driverTx{driverConn: c}
	return c.tx, nil
}

func (c *driverConn) inTransaction() bool {
	c.conn.mu.Lock()
	defer c.conn.mu.Unlock()
	return c.conn.session.statements.InTransaction()
}

// driverTx keeps the statements of a sql.Tx from ever committing by themselves.
type driverTx struct {
	driverConn *driverConn
	// aborted is set once a statement has failed and taken the transaction with it.
	aborted error
}

func (tx *driverTx) run(ctx context.Context, start func() error) error {
	c := tx.driverConn
	if tx.aborted != nil {
		return tx.aborted
	}
	if !c.inTransaction() { // DDL has committed it
		if _, err := c.conn.Exec(ctx, "BEGIN"); err != nil {
			return err
		}
	}
	err := start()
	if err != nil && !c.inTransaction() {
		tx.aborted = sqlerr.Explain(err, "the transaction was ended by a statement that failed")
	}
	return err
}

func (tx *driverTx) Commit() error {
	if err := tx.end("COMMIT"); err != nil {
		return err
	}
	return tx.aborted
}

func (tx *driverTx) Rollback() error { return tx.end("ROLLBACK") }

func (tx *driverTx) end(statement string) error {
	c := tx.driverConn
	c.tx = nil
	_, err := c.conn.Exec(context.Background(), statement)
	if err != nil && c.inTransaction() {
		return errors.Join(err, c.conn.Close()) // so that the pool never hands the transaction on
	}
	return err
}

// Prepare keeps the text. A statement is planned with its arguments' values, so each time that it runs.
func (c *driverConn) Prepare(text string) (driver.Stmt, error) { return driverStmt{c, text}, nil }

type driverStmt struct {
	conn *driverConn
	text string
}

func (driverStmt) Close() error  { return nil }
func (driverStmt) NumInput() int { return -1 }

func (s driverStmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return s.conn.ExecContext(ctx, s.text, args)
}

func (s driverStmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return s.conn.QueryContext(ctx, s.text, args)
}

func (s driverStmt) Exec(args []driver.Value) (driver.Result, error) {
	return s.ExecContext(context.Background(), inOrder(args))
}

func (s driverStmt) Query(args []driver.Value) (driver.Rows, error) {
	return s.QueryContext(context.Background(), inOrder(args))
}

func inOrder(args []driver.Value) []driver.NamedValue {
	named := make([]driver.NamedValue, len(args))
	for i, arg := range args {
		named[i] = driver.NamedValue{Ordinal: i + 1, Value: arg}
	}
	return named
}
