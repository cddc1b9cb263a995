package engine_test

import (
	"context"
	"fmt"
	"log"

	"github.com/dyntab/dyntab/engine"
)

func Example() {
	ctx := context.Background()
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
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
