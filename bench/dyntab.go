package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"
)

// manualClock keeps the scheduler from refreshing anything while a suite is timing.
var manualClock = []string{"--clock", "2026-01-01 00:00:00"}

// dyntab is a running dtshell.
type dyntab struct {
	dir     string
	process *exec.Cmd
	input   io.WriteCloser
	output  *json.Decoder
}

type reply struct {
	Columns []string
	Rows    [][]any
	Error   string
}

// startDyntab opens a new database in a folder of its own.
func (b *bench) startDyntab(flags ...string) (*dyntab, error) {
	dir, err := os.MkdirTemp(b.dir, "dyntab-")
	if err != nil {
		return nil, err
	}
	d := &dyntab{dir: dir}
	return d, d.start(b.command(dir, flags))
}

func (b *bench) command(dir string, flags []string) []string {
	return append([]string{b.shell, "--db", dir, "--memory", b.memory, "--format", "json"}, flags...)
}

func (d *dyntab) start(command []string) (err error) {
	d.process = exec.Command(command[0], command[1:]...)
	d.process.Stderr = os.Stderr
	if d.input, err = d.process.StdinPipe(); err != nil {
		return err
	}
	output, err := d.process.StdoutPipe()
	if err != nil {
		return err
	}
	d.output = json.NewDecoder(output)
	d.output.UseNumber()
	return d.process.Start()
}

// close may be called again.
func (d *dyntab) close() {
	// A failure has already been reported by the statement that met it.
	_, _ = d.input.Close(), d.process.Wait()
}

func (d *dyntab) send(statement string) (r reply, err error) {
	if _, err = io.WriteString(d.input, statement+";\n"); err == nil {
		err = d.output.Decode(&r)
	}
	if r.Error != "" {
		err = errors.New(r.Error)
	}
	if err != nil {
		return r, fmt.Errorf("dyntab: %.120s: %w", statement, err)
	}
	return r, nil
}

// exec runs statements, and returns how long they took together.
func (d *dyntab) exec(statements ...string) (time.Duration, error) {
	start := time.Now()
	for _, statement := range statements {
		if _, err := d.send(statement); err != nil {
			return 0, err
		}
	}
	return time.Since(start), nil
}

func (d *dyntab) query(query string) ([][]any, error) {
	r, err := d.send(query)
	return r.Rows, err
}

// define creates and initializes an INCREMENTAL table that only refresh brings up to date.
func (d *dyntab) define(q query) (time.Duration, error) {
	return d.defineAs(q.name, "INCREMENTAL", q)
}

func (d *dyntab) defineAs(name, mode string, q query) (time.Duration, error) {
	return d.exec(fmt.Sprintf("CREATE OR REPLACE DYNAMIC TABLE %s %s TARGET_LAG = DOWNSTREAM REFRESH_MODE = %s AS %s", name, q.columns, mode, q.text))
}

func (d *dyntab) refresh(name string) (time.Duration, error) {
	return d.exec("ALTER DYNAMIC TABLE " + name + " REFRESH")
}

func copyInto(table, file string) string { return fmt.Sprintf("COPY INTO %s FROM '%s'", table, file) }
