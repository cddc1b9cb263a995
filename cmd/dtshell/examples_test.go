package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/udf/python"
)

func TestPipeExample(t *testing.T) {
	examples, err := filepath.Abs("../../examples")
	require.NoError(t, err)
	orders, err := os.ReadFile(filepath.Join(examples, "data", "orders.csv"))
	require.NoError(t, err)
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("inbox", 0o700))
	flags := []string{"--db", "pipe.db", "--clock", "2026-01-01 00:00:00", "--format", "csv"}
	require.Empty(t, dtshell(t, "", append(flags, filepath.Join(examples, "pipe.sql"))...).err)
	for _, step := range [][2]string{{"monday.csv", "1000"}, {"monday.csv", "1000"}, {"tuesday.csv", "2000"}} {
		require.NoError(t, os.WriteFile(filepath.Join("inbox", step[0]), orders, 0o600))
		got := dtshell(t, "ALTER SYSTEM ADVANCE CLOCK BY '2 seconds'; SELECT SUM(orders) AS n FROM sold", flags...)
		assert.Contains(t, got.out, "N\n"+step[1]+"\n")
	}
}

func TestIndexFilesExample(t *testing.T) {
	if err := python.Probe(t.Context(), "pyarrow"); err != nil {
		t.Skip(err)
	}
	script, err := os.ReadFile("../../examples/index_files.sql")
	require.NoError(t, err)
	got := dtshell(t, strings.Replace(string(script), "(10000, 20)", "(100, 6)", 1), "--format", "csv")
	require.Empty(t, got.err)
	assert.Contains(t, got.out, "PATH\ntiles/000007.las\n")
	assert.Contains(t, got.out, "FILES,POINTS\n100,5050\n")
}
