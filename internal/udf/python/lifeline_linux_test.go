package python

import (
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/udf"
)

const witnessVariable = "PYTHON_TEST_WITNESS"

// stubborn opens a named pipe, shares it with a child, and then never lets go of the interpreter's lock.
const stubborn = `
import itertools, os, subprocess
witness = open(os.environ["` + witnessVariable + `"], "w")
subprocess.Popen(["sleep", "600"], stdout=witness)
print(os.getpid(), file=witness, flush=True)
sum(itertools.repeat(0))`

// The test runs itself as the engine. The pipe ends only once the worker and its child are both gone.
func TestNoProcessOutlivesAKilledEngine(t *testing.T) {
	if os.Getenv(witnessVariable) != "" {
		function := &udf.Function{Routine: &catalog.Routine{Body: stubborn, Handler: "f"}}
		_, err := New(Options{Logger: slog.New(slog.DiscardHandler)}).Check(t.Context(), function)
		t.Fatal("the body returned: ", err)
	}
	if err := Probe(t.Context()); err != nil {
		t.Skip(err)
	}
	path := filepath.Join(t.TempDir(), "witness")
	require.NoError(t, syscall.Mkfifo(path, 0o600))
	witness, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	require.NoError(t, err)
	own, err := os.OpenFile(path, os.O_WRONLY, 0) // Until the worker has opened it, this keeps the pipe from ending.
	require.NoError(t, err)
	defer closeAll([]*os.File{witness, own})
	require.NoError(t, witness.SetReadDeadline(time.Now().Add(time.Minute)))

	engine := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	engine.Env = append(os.Environ(), witnessVariable+"="+path)
	require.NoError(t, engine.Start())
	line := make([]byte, 32)
	n, err := witness.Read(line)
	require.NoError(t, err)
	worker, err := strconv.Atoi(strings.TrimSpace(string(line[:n])))
	require.NoError(t, err)

	require.NoError(t, own.Close())
	require.NoError(t, engine.Process.Kill())
	require.Error(t, engine.Wait())
	if _, err := io.ReadAll(witness); err != nil {
		killGroup(&os.Process{Pid: worker})
		t.Fatal("the worker or its child is still running: ", err)
	}
}
