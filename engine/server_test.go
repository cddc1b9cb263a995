package engine_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"errors"
	"math"
	"net"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/engine"
)

func listen(t *testing.T) net.Listener {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	return listener
}

// serve serves db until the test ends, and returns the settings that log in as root.
func serve(t *testing.T, db *engine.DB, listener net.Listener, options engine.ServerOptions) *mysql.Config {
	served := make(chan error)
	go func() { served <- db.Serve(t.Context(), listener, options) }()
	t.Cleanup(func() { assert.NoError(t, <-served) })
	config := mysql.NewConfig()
	config.Net, config.Addr, config.User, config.Logger = "tcp", listener.Addr().String(), "root", &mysql.NopLogger{}
	return config
}

func dial(t *testing.T, config *mysql.Config) *sql.DB {
	connector, err := mysql.NewConnector(config)
	require.NoError(t, err)
	client := sql.OpenDB(connector)
	client.SetMaxOpenConns(1)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func send(t *testing.T, client *sql.DB, text string, args ...any) sql.Result {
	result, err := client.ExecContext(t.Context(), text, args...)
	require.NoError(t, err, text)
	return result
}

func ask[T any](t *testing.T, client *sql.DB, text string, args ...any) (value T) {
	require.NoError(t, client.QueryRowContext(t.Context(), text, args...).Scan(&value), text)
	return value
}

func errorNumber(t *testing.T, err error) int {
	known, ok := errors.AsType[*mysql.MySQLError](err)
	require.True(t, ok, "%v", err)
	return int(known.Number)
}

// certificates returns the two sides of TLS for 127.0.0.1.
func certificates() (server, client *tls.Config) {
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	roots := x509.NewCertPool()
	roots.AddCert(donor.Certificate())
	return &tls.Config{Certificates: donor.TLS.Certificates}, &tls.Config{RootCAs: roots, ServerName: "127.0.0.1"}
}

func TestServerPreparesSnowflakeSQL(t *testing.T) {
	serverTLS, clientTLS := certificates()
	for name, secure := range map[string]*tls.Config{"plain": nil, "TLS": clientTLS} {
		t.Run(name, func(t *testing.T) {
			db, _ := open(t, engine.Options{})
			config := serve(t, db, listen(t), engine.ServerOptions{TLS: serverTLS})
			config.TLS, config.ParseTime = secure, true
			client := dial(t, config)
			send(t, client, "CREATE TABLE t (k INT, s VARCHAR, n NUMBER(5, 2), f FLOAT, b BINARY, ok BOOLEAN, at TIMESTAMP_NTZ, d DATE)")
			noon := time.Date(2026, 1, 31, 12, 0, 0, 5000, time.UTC)
			affected, _ := send(t, client, "INSERT INTO t VALUES (?, ?, ?::NUMBER(5, 2), ?, ?, ?, ?, ?), (0, '', 0, 0, NULL, NULL, NULL, NULL)",
				math.MinInt64, "日本?", "12.5", 0.25, []byte{0xff, 0}, true, noon, "2026-02-03").RowsAffected()
			assert.EqualValues(t, 2, affected)

			const query = "SELECT *, ':v1?' FROM t QUALIFY ROW_NUMBER() OVER (ORDER BY k) = "
			want := []any{
				int64(math.MinInt64), []byte("日本?"), []byte("12.50"), 0.25, []byte{0xff, 0}, int64(1), noon,
				time.Date(2026, 2, 3, 0, 0, 0, 0, time.UTC), []byte(":v1?"),
			}
			for text, args := range map[string][]any{query + "?": {1}, query + "1": nil} {
				got, into := make([]any, len(want)), make([]any, len(want))
				for i := range got {
					into[i] = &got[i]
				}
				require.NoError(t, client.QueryRowContext(t.Context(), text, args...).Scan(into...))
				assert.Equal(t, want, got, text)
			}
			assert.Equal(t, sql.NullString{Valid: true}, ask[sql.NullString](t, client, "SELECT s FROM t WHERE k = ?", 0))
			assert.Equal(t, "18446744073709551616", ask[string](t, client, "SELECT ? + 1", uint64(math.MaxUint64)))
			assert.Equal(t, `{"a":1}`, ask[string](t, client, "SELECT OBJECT_CONSTRUCT('a', ?)", 1))
			assert.Equal(t, 3, ask[int](t, client, "SELECT ? /*"+strings.Repeat(" ", 17<<20)+"*/", 3))
			_, err := client.PrepareContext(t.Context(), "SELECT FROM")
			assert.Equal(t, 1064, errorNumber(t, err))
		})
	}
}

func TestServerReportsAnErrorAfterRows(t *testing.T) {
	db, _ := open(t, engine.Options{})
	client := dial(t, serve(t, db, listen(t), engine.ServerOptions{}))
	id := ask[int](t, client, "SELECT CONNECTION_ID()")
	const from = " FROM TABLE(GENERATOR(ROWCOUNT => 60000))"
	for _, c := range []struct {
		text, want string
		args       []any
	}{
		{"SELECT 1 / (SEQ8() - 50000)" + from, "division by zero", nil},
		{"SELECT 1 / (SEQ8() - ?)" + from, "division by zero", []any{50000}},
		{"SELECT IFF(SEQ8() = 50000, 10000000000000000000, 1)" + from, "BIGINT", nil},
	} {
		rows, err := client.QueryContext(t.Context(), c.text, c.args...)
		require.NoError(t, err)
		read := 0
		for rows.Next() {
			read++
		}
		assert.Positive(t, read)
		assert.ErrorContains(t, rows.Err(), c.want)
		assert.NoError(t, rows.Close())
	}
	assert.Equal(t, id, ask[int](t, client, "SELECT CONNECTION_ID()"))
}

func TestServerRunsAMySQLApplication(t *testing.T) {
	db, _ := open(t, engine.Options{Dialect: engine.MySQL})
	config := serve(t, db, listen(t), engine.ServerOptions{})
	config.MultiStatements, config.DBName = true, "dyntab"
	client := dial(t, config)
	send(t, client, `CREATE TABLE hits (id INT AUTO_INCREMENT PRIMARY KEY, page VARCHAR(20) UNIQUE, n INT, raw BLOB, f DOUBLE); # it's ; a comment
		CREATE DYNAMIC TABLE total TARGET_LAG = '100 milliseconds' AS SELECT SUM(n)::INT AS n FROM hits; -- the end`)
	id, _ := send(t, client, "INSERT INTO hits (page, n, raw, f) VALUES (?, ?, ?, ?)", ":v1", -1, []byte{0xff}, 0.1).LastInsertId()
	assert.EqualValues(t, 1, id)
	assert.Equal(t, []byte{0xff}, ask[[]byte](t, client, "SELECT raw FROM hits WHERE page = ':v1' AND n = ? AND f = ? LIMIT ?", -1, 0.1, 1))
	for text, number := range map[string]int{
		"INSERT INTO hits (id) VALUES (1); DELETE FROM hits": 1062, "SELECT * FROM missing": 1146, "USE missing": 1049, "SELECT FROM": 1064,
	} {
		_, err := client.ExecContext(t.Context(), text)
		assert.Equal(t, number, errorNumber(t, err), text)
	}

	const writers, upserts = 4, 25
	var group sync.WaitGroup
	for range writers {
		writer := dial(t, config)
		group.Go(func() {
			for range upserts {
				_, err := writer.ExecContext(t.Context(), "INSERT INTO hits (page, n) VALUES (?, 1) ON DUPLICATE KEY UPDATE n = n + 1", "/")
				assert.NoError(t, err)
				_, err = writer.ExecContext(t.Context(), "UPDATE hits SET n = n + 1 WHERE id = ?", 1)
				assert.NoError(t, err)
			}
		})
	}
	group.Wait()
	assert.Equal(t, 2, ask[int](t, client, "SELECT COUNT(*) FROM hits"))
	assert.Eventually(t, func() bool {
		return ask[sql.NullInt64](t, client, "SELECT n FROM total").Int64 == 2*writers*upserts-1
	}, time.Minute, 20*time.Millisecond, "the scheduler runs")
}

func TestServerRollsBackWhenAClientGoes(t *testing.T) {
	db, conn := open(t, engine.Options{})
	exec(t, conn, "CREATE TABLE t (a INT)", "INSERT INTO t VALUES (1)", "ALTER SESSION SET LOCK_TIMEOUT = 60")
	config := serve(t, db, listen(t), engine.ServerOptions{})
	for _, leave := range []func(*sql.DB){
		func(client *sql.DB) { assert.NoError(t, client.Close()) },
		func(client *sql.DB) { exec(t, conn, "KILL "+ask[string](t, client, "SELECT CONNECTION_ID()")) },
		func(client *sql.DB) {
			ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
			defer cancel()
			_, err := client.ExecContext(ctx, "SELECT MAX(SEQ8()) FROM TABLE(GENERATOR(ROWCOUNT => 1000000000000))")
			assert.ErrorIs(t, err, context.DeadlineExceeded)
		},
	} {
		client := dial(t, config)
		send(t, client, "SET AUTOCOMMIT = 0")
		send(t, client, "UPDATE t SET a = 2")
		leave(client)
		exec(t, conn, "UPDATE t SET a = a") // waits for the client's lock
		assert.Equal(t, int64(1), firstRow(t, conn, "SELECT a FROM t").Value(0))
	}
}

func TestServerKillsAQueryAndKeepsItsConnection(t *testing.T) {
	db, conn := open(t, engine.Options{})
	client := dial(t, serve(t, db, listen(t), engine.ServerOptions{}))
	id := ask[string](t, client, "SELECT CONNECTION_ID()")
	send(t, client, "ALTER SESSION SET DIALECT = 'MYSQL'")
	failed := make(chan error, 1)
	go func() {
		_, err := client.ExecContext(t.Context(), "SELECT SLEEP(600)")
		failed <- err
	}()
	require.Eventually(t, func() bool {
		_, err := conn.Exec(t.Context(), "KILL QUERY "+id)
		return assert.NoError(t, err) && len(failed) > 0
	}, time.Minute, 10*time.Millisecond)
	assert.Equal(t, 1317, errorNumber(t, <-failed))
	assert.Equal(t, id, ask[string](t, client, "SELECT CONNECTION_ID()"))
}

func TestServerLogsUsersIn(t *testing.T) {
	db, conn := open(t, engine.Options{})
	exec(t, conn, "CREATE TABLE t (a INT)", "CREATE ROLE reader", "GRANT SELECT ON TABLE t TO ROLE reader",
		"CREATE USER ann PASSWORD = 'a' DEFAULT_ROLE = reader", "GRANT ROLE reader TO USER ann",
		"CREATE USER bare", "CREATE USER off PASSWORD = 'o' DISABLED = TRUE")
	config := serve(t, db, listen(t), engine.ServerOptions{})
	as := func(user, password string) *sql.DB {
		config.User, config.Passwd = user, password
		return dial(t, config)
	}
	assert.NoError(t, as("root", "").PingContext(t.Context()))
	exec(t, conn, "ALTER USER root SET PASSWORD = 'r'")
	assert.NoError(t, as("root", "r").PingContext(t.Context()))
	for _, login := range [][2]string{{"root", ""}, {"ann", ""}, {"ann", "r"}, {"bare", ""}, {"off", "o"}, {"nobody", ""}} {
		assert.Equal(t, 1045, errorNumber(t, as(login[0], login[1]).PingContext(t.Context())), login)
	}
	ann := as("ann", "a")
	assert.Equal(t, 0, ask[int](t, ann, "SELECT COUNT(*) FROM t"))
	_, err := ann.ExecContext(t.Context(), "INSERT INTO t VALUES (?)", 1)
	assert.Equal(t, 1142, errorNumber(t, err))
}

func TestServerCanRequireTLS(t *testing.T) {
	db, _ := open(t, engine.Options{})
	serverTLS, clientTLS := certificates()
	config := serve(t, db, listen(t), engine.ServerOptions{TLS: serverTLS, RequireTLS: true})
	assert.Equal(t, 3159, errorNumber(t, dial(t, config).PingContext(t.Context())))
	config.TLS = clientTLS
	assert.NoError(t, dial(t, config).PingContext(t.Context()))
}

// disguised listens on loopback, but says that it, or else its clients, are elsewhere.
type disguised struct {
	net.Listener
	itself bool
}

type remoteConn struct{ net.Conn }

var elsewhere = &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1), Port: 1}

func (remoteConn) RemoteAddr() net.Addr { return elsewhere }

func (l disguised) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return remoteConn{conn}, err
}

func (l disguised) Addr() net.Addr {
	if l.itself {
		return elsewhere
	}
	return l.Listener.Addr()
}

func TestOnlyLoopbackDoesWithoutAPassword(t *testing.T) {
	db, conn := open(t, engine.Options{})
	assert.ErrorIs(t, db.Serve(t.Context(), disguised{listen(t), true}, engine.ServerOptions{}), engine.ErrDenied)
	config := serve(t, db, disguised{listen(t), false}, engine.ServerOptions{})
	assert.Equal(t, 1045, errorNumber(t, dial(t, config).PingContext(t.Context())))

	exec(t, conn, "ALTER USER root SET PASSWORD = 'r'")
	config.Passwd = "r"
	assert.NoError(t, dial(t, config).PingContext(t.Context()))
	ctx, stop := context.WithCancel(t.Context())
	assert.NoError(t, db.Serve(ctx, disguised{listen(t), true}, engine.ServerOptions{Ready: stop}))
}
