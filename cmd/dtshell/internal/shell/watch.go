package shell

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"time"

	"github.com/dyntab/dyntab/cmd/dtshell/internal/display"
)

const latestRefreshes = `SELECT name AS "table", state AS "state", refresh_action AS "action",
	TO_CHAR(data_timestamp, 'HH24:MI:SS') AS "data",
	statistics:numInsertedRows::INT AS "in", statistics:numDeletedRows::INT AS "out",
	statistics:executionTimeMs::NUMBER(18, 1) AS "ms"
	FROM TABLE(INFORMATION_SCHEMA.DYNAMIC_TABLE_REFRESH_HISTORY()) ORDER BY data_timestamp DESC, name LIMIT 15`

// watch repeats a query until Ctrl-C, which is no failure.
func (s *Shell) watch(ctx context.Context, arguments string) error {
	interval, count, query, err := parseWatch(arguments)
	if err != nil {
		return err
	}
	title := query
	if query == "" {
		query, title = latestRefreshes, "the latest refreshes"
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	for round := 1; ; round++ {
		if s.out.IsTerminal() {
			s.out.Clear()
			fmt.Fprintln(s.out, s.out.Paint(display.Dim, fmt.Sprintf("%s  Every %v until Ctrl-C: %s", time.Now().Format(time.TimeOnly), interval, title)))
		}
		if err := s.runStatement(ctx, query); err != nil && ctx.Err() == nil {
			return err
		}
		if err := s.out.Flush(); err != nil || round == count {
			return err
		}
		_ = s.err.Flush() // A failure to write stays, for the script's own flush.
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(interval):
		}
	}
}

// parseWatch returns a count of 0 for no limit.
func parseWatch(arguments string) (interval time.Duration, count int, query string, err error) {
	for interval = time.Second; ; {
		flag, rest := cutArgument(arguments)
		value, rest := cutArgument(rest)
		switch flag {
		case "-n":
			interval, err = time.ParseDuration(value + "s")
		case "-c":
			count, err = strconv.Atoi(value)
		default:
			return interval, count, arguments, nil
		}
		if arguments = rest; err != nil || interval <= 0 || flag == "-c" && count <= 0 {
			return 0, 0, "", errUsage
		}
	}
}
