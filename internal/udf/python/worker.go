package python

import (
	"bufio"
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

//go:embed source/*.py source/*/*.py source/*/*/*.py
var source embed.FS

//go:embed source/boot.py
var boot string

// modules returns the line of JSON from which boot.py imports the other modules.
var modules = sync.OnceValues(func() ([]byte, error) {
	texts := map[string]string{}
	err := fs.WalkDir(source, "source", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := source.ReadFile(path)
		texts[strings.TrimPrefix(path, "source/")] = string(text)
		return err
	})
	line, _ := json.Marshal(texts) // Strings always can be.
	return append(line, '\n'), err
})

// worker is one Python process. One goroutine uses it at a time, but any may call kill.
type worker struct {
	// trade says which routines it takes. See tradeOf.
	trade string
	// known has the digests of the definitions that it has been sent.
	known map[string]bool
	// settled is false while a request has replies still to come, and for good once one has gone wrong or spent the worker.
	settled   bool
	idleSince time.Time

	command  *exec.Cmd
	requests *bufio.Writer
	replies  *bufio.Reader
	pipes    []*os.File
	output   output
	// exited is closed once the process and its files are gone.
	exited chan struct{}
}

// startWorker starts an interpreter. The worker owns folder, which has its imports and may be "".
func startWorker(interpreter, folder string, environment []string, logger *slog.Logger) (_ *worker, err error) {
	w := &worker{known: map[string]bool{}, settled: true, output: output{logger: logger}, exited: make(chan struct{})}
	w.command = exec.Command(interpreter, "-c", boot)
	w.command.Env = append(environment, "DYNTAB_IMPORTS="+folder)
	w.command.Stdout, w.command.Stderr, w.command.WaitDelay = &w.output, &w.output, 100*time.Millisecond
	line, err := modules()
	if err = cmp.Or(err, w.openPipes()); err == nil {
		err = startGroup(w.command)
	}
	closeAll(w.command.ExtraFiles)
	if err != nil {
		closeAll(w.pipes)
		_ = os.RemoveAll(folder)
		return nil, sqlerr.New(sqlerr.Unsupported, "cannot start Python: %w; choose an interpreter with --python or %s", err, InterpreterVariable)
	}
	go func() {
		_ = w.command.Wait() // ProcessState has the cause.
		killGroup(w.command.Process)
		closeAll(w.pipes)
		_ = os.RemoveAll(folder)
		close(w.exited)
	}()
	w.requests, w.replies = bufio.NewWriterSize(w.pipes[0], 256<<10), bufio.NewReaderSize(w.pipes[1], 64<<10)
	_, _ = w.requests.Write(line) // The first request meets any error.
	return w, nil
}

// openPipes makes descriptors 3 to 5 of boot.py: requests, replies and the lifeline.
func (w *worker) openPipes() error {
	for _, workerReads := range []bool{true, false, true} {
		theirs, ours, err := os.Pipe()
		if err != nil {
			return err
		}
		if !workerReads {
			theirs, ours = ours, theirs
		}
		w.pipes, w.command.ExtraFiles = append(w.pipes, ours), append(w.command.ExtraFiles, theirs)
	}
	return nil
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close() // A pipe has nothing to lose.
	}
}

func (w *worker) hasExited() bool {
	select {
	case <-w.exited:
		return true
	default:
		return false
	}
}

// kill returns once the process is gone.
func (w *worker) kill() {
	if !w.hasExited() {
		killGroup(w.command.Process)
	}
	<-w.exited
}

// exchange sends a request, passes its replies to handle, and returns the last.
func (w *worker) exchange(ctx context.Context, r request, columns []column, handle func(*reply) error) (last *reply, err error) {
	w.settled = false
	stop := context.AfterFunc(ctx, w.kill)
	defer func() {
		if !stop() {
			last, err = nil, context.Cause(ctx)
		}
		w.settled = err == nil && !last.Spent
	}()
	if err := w.send(r, columns); err != nil {
		return nil, err
	}
	for {
		message, err := readReply(w.replies)
		switch {
		case errors.Is(err, errProtocol):
			return nil, err
		case err != nil:
			return nil, w.obituary()
		case message.Done:
			return message, nil
		}
		if err := handle(message); err != nil {
			return nil, err
		}
	}
}

func (w *worker) send(header any, columns []column) error {
	if writeMessage(w.requests, header, columns) != nil {
		return w.obituary()
	}
	return nil
}

// obituary says why a worker has hung up.
func (w *worker) obituary() error {
	select {
	case <-w.exited:
	case <-time.After(time.Second):
		w.kill()
	}
	if words := strings.TrimSpace(w.output.tail); words != "" {
		return sqlerr.New(sqlerr.Data, "the Python process exited (%s); its last output was:\n%s", w.command.ProcessState, words)
	}
	return sqlerr.New(sqlerr.Data, "the Python process exited (%s)", w.command.ProcessState)
}

// output takes what a worker prints. Its tail may be read once the worker has exited.
type output struct {
	logger *slog.Logger
	tail   string
}

func (o *output) Write(data []byte) (int, error) {
	const tailSize = 1000
	if text := strings.TrimSpace(string(data)); text != "" {
		o.logger.Info("a Python handler printed", "text", text)
	}
	o.tail += string(data)
	o.tail = strings.ToValidUTF8(o.tail[max(0, len(o.tail)-tailSize):], "")
	return len(data), nil
}
