package enginetest_test

import (
	"fmt"
	"time"

	"github.com/dyntab/dyntab/engine/enginetest"
)

func Example() {
	test := func(t enginetest.TB) { // in a real test, t is a *testing.T
		db := enginetest.New(t, `
			CREATE TABLE sales (region VARCHAR, amount NUMBER(10, 2));
			CREATE DYNAMIC TABLE totals TARGET_LAG = '1 minute' AS
			SELECT region, SUM(amount) AS total FROM sales GROUP BY region`)
		db.AssertMode("totals", "INCREMENTAL")

		db.Exec("INSERT INTO sales VALUES ('north', 12.5), ('south', 4)")
		db.Advance(time.Minute)
		db.AssertRows("SELECT * FROM totals", "north | 12.50", "south | 4.00")

		db.Exec("INSERT INTO sales VALUES ('south', ?)", 1)
		db.Refresh("totals")
		db.AssertRows("SELECT * FROM totals", "north | 12.50", "south | 4.00") // no longer true
	}
	fmt.Println(failuresOf(test))
	// Output:
	// wrong rows (- want, + got) from: SELECT * FROM totals
	//   REGION | TOTAL
	//   north | 12.50
	// - south | 4.00
	// + south | 5.00
}
