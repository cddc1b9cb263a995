package engine_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/dyntab/dyntab/engine"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	ctx := context.Background()
	db, err := engine.Open(engine.Options{})
	check(err)
	defer func() { check(db.Close()) }()
	conn, err := db.Connect()
	check(err)

	for _, statement := range []string{
		"CREATE TABLE sales (region VARCHAR, amount NUMBER(10, 2))",
		`CREATE DYNAMIC TABLE totals TARGET_LAG = '1 minute' AS
		 SELECT region, SUM(amount) AS total FROM sales GROUP BY region`,
		"INSERT INTO sales VALUES ('north', 10), ('north', 2.5), ('south', 4)",
		"ALTER DYNAMIC TABLE totals REFRESH",
	} {
		_, err := conn.Exec(ctx, statement)
		check(err)
	}

	rows, err := conn.Query(ctx, "SELECT region, total FROM totals WHERE total > ?", 5)
	check(err)
	for rows.Next() {
		fmt.Println(rows.Value(0), rows.Value(1))
	}
	check(rows.Err())
	// Output: north 12.50
}

func Example_databaseSQL() {
	db, err := sql.Open("dyntab", ":memory:") // or a folder
	check(err)
	defer func() { check(db.Close()) }()
	_, err = db.Exec("CREATE TABLE sales (region VARCHAR, amount NUMBER(10, 2))")
	check(err)

	tx, err := db.Begin()
	check(err)
	_, err = tx.Exec("INSERT INTO sales VALUES (?, ?)", "north", engine.Decimal("12.5"))
	check(err)
	check(tx.Commit())

	var total engine.Decimal
	check(db.QueryRow("SELECT SUM(amount) FROM sales WHERE region = :region", sql.Named("region", "north")).Scan(&total))
	fmt.Println(total)
	// Output: 12.50
}

func ExampleDB_Connector() {
	db, err := engine.Open(engine.Options{MemoryBudget: 256 << 20})
	check(err)
	defer func() { check(db.Close()) }()
	pool := sql.OpenDB(db.Connector())
	defer func() { check(pool.Close()) }()

	var schema string
	check(pool.QueryRow("SELECT CURRENT_SCHEMA()").Scan(&schema))
	fmt.Println(schema)
	// Output: PUBLIC
}

func ExampleError() {
	db, err := sql.Open("dyntab", ":memory:")
	check(err)
	defer func() { check(db.Close()) }()

	_, err = db.Exec("SELECT * FROM missing")
	fmt.Println(errors.Is(err, engine.ErrNotFound))
	if failure, ok := errors.AsType[*engine.Error](err); ok {
		fmt.Println(failure.Position.Line, failure.Position.Column)
	}
	// Output:
	// true
	// 1 15
}

func ExampleAppender() {
	ctx := context.Background()
	db, err := engine.Open(engine.Options{})
	check(err)
	defer func() { check(db.Close()) }()
	conn, err := db.Connect()
	check(err)
	_, err = conn.Exec(ctx, "CREATE TABLE readings (id INT AUTOINCREMENT, sensor VARCHAR, value FLOAT)")
	check(err)

	appender, err := conn.NewAppender(ctx, "readings", "sensor", "value")
	check(err)
	defer appender.Rollback()
	for i := range 10000 {
		check(appender.Append("boiler", float64(i)/2))
	}
	check(appender.Commit())

	rows, err := conn.Query(ctx, "SELECT COUNT(id), MAX(value) FROM readings")
	check(err)
	for rows.Next() {
		fmt.Println(rows.Value(0), rows.Value(1))
	}
	check(rows.Err())
	// Output: 10000 4999.5
}

func ExampleSubscription() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "dyntab")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()

	// Each run opens the database, prints two changes, and returns the position to resume from.
	run := func(script string, from engine.Position) engine.Position {
		db, err := engine.Open(engine.Options{Dir: dir})
		check(err)
		defer func() { check(db.Close()) }()
		conn, err := db.Connect()
		check(err)
		_, err = conn.Exec(ctx, script)
		check(err)

		subscription, err := conn.Subscribe("stock", from)
		check(err)
		defer subscription.Close()
		_, err = conn.Exec(ctx, "UPDATE stock SET units = units - 1")
		check(err)
		for range 2 {
			change, err := subscription.Next(ctx)
			check(err)
			fmt.Println("deleted", change.Deleted, "inserted", change.Inserted)
		}
		return subscription.Position()
	}
	position := run("CREATE TABLE stock AS SELECT 'bolt' AS item, 5::INT AS units", engine.FromBeginning)
	run("UPDATE stock SET units = 100", position)
	// Output:
	// deleted [] inserted [[bolt 5]]
	// deleted [[bolt 5]] inserted [[bolt 4]]
	// deleted [[bolt 4]] inserted [[bolt 100]]
	// deleted [[bolt 100]] inserted [[bolt 99]]
}
