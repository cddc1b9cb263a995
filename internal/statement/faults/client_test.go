package faults

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/library"
	"github.com/dyntab/dyntab/internal/statement"
	"github.com/dyntab/dyntab/storage"
)

const folder = "/home/db"

var (
	epoch     = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	functions = library.Standard()
)

// client is an open database and a session on it.
type client struct {
	*statement.Instance
	session *statement.Session
}

// connect opens a database in which a few dozen rows are enough to fill a block, to spill and to be ingested.
func connect(fs vfs.FS, dir string, second int) (*client, error) {
	instance, err := statement.Open(statement.Options{
		Dir: dir, ManualClock: epoch.Add(time.Duration(second) * time.Second), MemoryBudget: 8 << 20, Library: functions,
		AdjustStorage: func(o *storage.Options) { o.FS, o.BlockRows, o.SpillBytes = fs, 32, 3000 },
	})
	if err != nil {
		return nil, err
	}
	return &client{instance, instance.NewSession("root")}, nil
}

// query returns a statement's rows as text.
func (c *client) query(text string) (rows [][]string, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%.120s: %w", text, err)
		}
	}()
	result, err := c.session.ExecuteText(context.Background(), text)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	for {
		batch, err := result.Next()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		for i := range batch.Len() {
			var cells []string
			for _, value := range batch.Row(i) {
				cells = append(cells, expr.Display(value, time.UTC))
			}
			rows = append(rows, cells)
		}
	}
}

// run runs statements up to the first that fails.
func (c *client) run(texts ...string) error {
	for _, text := range texts {
		if _, err := c.query(text); err != nil {
			return err
		}
	}
	return nil
}

// bag runs a query of four integers, and perhaps a fifth that says how many times the row counts.
func (c *client) bag(text string) (bag, error) {
	rows, err := c.query(text)
	found := bag{}
	for _, cells := range rows {
		n := [5]int{4: 1}
		for i, cell := range cells {
			if n[i], err = strconv.Atoi(cell); err != nil {
				return nil, fmt.Errorf("%s: %w", text, err)
			}
		}
		found.add(row{n[0], n[1], n[2], n[3]}, n[4])
	}
	return found, err
}

// checkSystem fails unless every check passes, or is skipped.
func (c *client) checkSystem() error {
	rows, err := c.query("CHECK SYSTEM")
	for _, cells := range rows {
		if cells[2] == "FAILED" {
			err = errors.Join(err, fmt.Errorf("%s %s: %s", cells[0], cells[1], cells[3]))
		}
	}
	return err
}
