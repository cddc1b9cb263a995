//go:build unix

package main

import (
	"bufio"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// server is a dtshell serve on a port of its own.
type server struct {
	port, metrics string
	// status waits for it to exit.
	status func() int
}

func startServer(t *testing.T, args ...string) (s server) {
	log, logged := io.Pipe()
	exited := make(chan int, 1)
	go func() {
		defer logged.Close() //nolint:errcheck // Closing a pipe does not fail.
		exited <- run(t.Context(), append([]string{"serve", "--listen", "127.0.0.1:0"}, args...), streams{strings.NewReader(""), io.Discard, logged})
	}()
	s.status = sync.OnceValue(func() int { return <-exited })
	t.Cleanup(func() { assert.Equal(t, exitSuccess, s.status()) })
	for lines := bufio.NewScanner(log); s.port == ""; {
		require.True(t, lines.Scan(), "the server did not start")
		t.Log(lines.Text())
		if url, found := strings.CutPrefix(lines.Text(), "dtshell: metrics are at "); found {
			s.metrics = url
		} else if address, found := strings.CutPrefix(lines.Text(), "dtshell: listening on "); found {
			_, s.port, _ = net.SplitHostPort(address)
		}
	}
	go io.Copy(io.Discard, log) //nolint:errcheck // The rest of the log is not wanted.
	return s
}

func tlsFlags(t *testing.T) []string {
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	file := func(kind string, content []byte) string {
		return writeFile(t, "tls.pem", string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content})))
	}
	return []string{"--require-tls", "--tls-cert", file("CERTIFICATE", donor.Certificate().Raw), "--tls-key", file("PRIVATE KEY", key)}
}

func TestServeToTheMariaDBClient(t *testing.T) {
	program, err := exec.LookPath("mariadb")
	if err != nil {
		t.Skip("the mariadb client is not installed")
	}
	t.Setenv(rootPasswordVariable, "it's")
	s := startServer(t, tlsFlags(t)...)
	out, err := exec.CommandContext(t.Context(), program, "--no-defaults", "--host=127.0.0.1", "--port="+s.port, "--user=root", "--password=it's",
		"--ssl", "--batch", "--database=dyntab", "--execute", `
		CREATE TABLE t (a INT);
		CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM AS SELECT SUM(a)::NUMBER(3, 1) AS total FROM t;
		INSERT INTO t VALUES (1), (2);
		ALTER DYNAMIC TABLE d REFRESH;
		SELECT * FROM d;
		ALTER SESSION SET DIALECT = 'MYSQL';
		CREATE DATABASE shop;
		USE shop;
		SELECT DATABASE() AS db, total FROM dyntab.d`).Output()
	require.NoError(t, err)
	assert.Equal(t, "TOTAL\n3.0\ndb\ttotal\nshop\t3.0\n", string(out))
}

func TestServeToPyMySQL(t *testing.T) {
	const python = "/usr/bin/python3"
	if exec.CommandContext(t.Context(), python, "-c", "import pymysql").Run() != nil {
		t.Skip("python3-pymysql is not installed")
	}
	for _, dialect := range []string{"snowflake", "mysql"} {
		s := startServer(t, "--dialect", dialect)
		out, err := exec.CommandContext(t.Context(), python, "testdata/client.py", s.port).CombinedOutput()
		assert.NoError(t, err, dialect)
		assert.Equal(t, `((1, "it's", Decimal('2.50'), datetime.date(2026, 1, 31), datetime.datetime(2026, 1, 31, 12, 0)),)`+"\n1146\n", string(out), dialect)
	}
}

func TestServeMetricsUntilSIGTERM(t *testing.T) {
	dir := t.TempDir()
	s := startServer(t, "--db", dir, "--metrics", "127.0.0.1:0", "--clock", "2026-01-01 00:00:00", "--dialect", "mysql", "-c", `
		CREATE TABLE t (a INT);
		INSERT INTO t VALUES (1), (2);
		CREATE DYNAMIC TABLE d TARGET_LAG = '1 hour' AS SELECT SUM(a) AS total FROM t;
		ALTER SYSTEM ADVANCE CLOCK BY '10 seconds'`)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.metrics, nil)
	require.NoError(t, err)
	response, err := new(http.Transport).RoundTrip(request)
	require.NoError(t, err)
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	for _, line := range []string{
		`dyntab_lag_seconds{table="DYNTAB.PUBLIC.D"} 10`, `dyntab_target_lag_seconds{table="DYNTAB.PUBLIC.D"} 3600`,
		`dyntab_suspended{table="DYNTAB.PUBLIC.D"} 0`, `dyntab_recent_refreshes{state="SUCCEEDED",table="DYNTAB.PUBLIC.D"} 1`,
		`dyntab_table_rows{table="DYNTAB.PUBLIC.T"} 2`, `dyntab_table_rows{table="DYNTAB.PUBLIC.D"} 1`,
	} {
		assert.Contains(t, string(body), line+"\n")
	}

	require.NoError(t, syscall.Kill(os.Getpid(), syscall.SIGTERM))
	require.Equal(t, exitSuccess, s.status())
	assert.Equal(t, "TOTAL\n3\n", dtshell(t, "SELECT * FROM d", "--db", dir, "--format", "csv").out)
}
