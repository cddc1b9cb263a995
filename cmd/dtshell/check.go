package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/dyntab/dyntab/engine"
)

// runCheck is dtshell check.
func runCheck(ctx context.Context, args []string, std streams) (err error) {
	// A manual clock stands at the database's last time, so no refresh, task or pipe runs.
	options := engine.Options{ManualClock: time.Unix(0, 0)}
	flags := newFlagSet(&options.MemoryBudget, &options.Dialect)
	flags.StringVar(&options.Dir, "db", "", "")
	folders, err := parseFlags(flags, args)
	if err != nil {
		return err
	}
	if options.Dir != "" {
		folders = append(folders, options.Dir)
	}
	if len(folders) != 1 {
		return usagef("check takes the folder of one database")
	}
	options.Dir = folders[0]
	// Opening would make one.
	if entries, err := os.ReadDir(options.Dir); len(entries) == 0 {
		return errors.Join(fmt.Errorf("there is no database in %s", options.Dir), err)
	}
	db, err := openDatabase(options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	conn, err := db.Connect()
	if err != nil {
		return err
	}
	rows, err := conn.Query(ctx, "CHECK SYSTEM")
	if err != nil {
		return err
	}
	return reportChecks(rows, std)
}

func reportChecks(rows *engine.Rows, std streams) error {
	const kind, name, status, detail = 0, 1, 2, 3
	counts := map[string]int{}
	for rows.Next() {
		counts[rows.Text(status)]++
		line := fmt.Sprintf("%-7s %s %s", rows.Text(status), rows.Text(kind), rows.Text(name))
		if !rows.IsNull(detail) {
			line += ": " + rows.Text(detail)
		}
		fmt.Fprintln(std.out, line)
	}
	if err := errors.Join(rows.Err(), rows.Close()); err != nil {
		return err
	}
	fmt.Fprintf(std.out, "%d passed, %d skipped, %d failed\n", counts["OK"], counts["SKIPPED"], counts["FAILED"])
	if counts["FAILED"] > 0 {
		return errors.New("the database is damaged")
	}
	return nil
}
