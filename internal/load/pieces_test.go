package load

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/library"
	"github.com/dyntab/dyntab/internal/vector"
)

// readAll returns the rows of a file, and the lines of its faults.
func readAll(t *testing.T, input Input, format *Format, columns []Column, matching Matching) (rows []string, faults []int) {
	file, err := Open(t.Context(), input, format, columns, matching)
	require.NoError(t, err)
	require.NoError(t, file.Read(t.Context(), library.Standard(), nil, func(some *Rows) error {
		for i := range some.Len() {
			var cells []string
			for _, value := range some.Row(i) {
				cells = append(cells, expr.Display(value, nil))
			}
			rows = append(rows, strings.Join(cells, "|"))
		}
		for _, fault := range some.Faults {
			faults = append(faults, fault.Line)
		}
		return nil
	}))
	return rows, faults
}

func TestSkimmingEndsWhereSplittingDoes(t *testing.T) {
	random, tokens, skimmed := rand.New(rand.NewPCG(1, 2)), []string{"a", "a", ",", ",", "\n", "\n", `"`, `,"`, `",`, "\"\n", `""`, "\r\n", "\r", " "}, 0
	for range 200_000 {
		var text string
		for range random.IntN(12) + 1 {
			text += tokens[random.IntN(len(tokens))]
		}
		end, sure := newScanner(text, false, 1, Detected()).skim()
		if !sure || end == 0 {
			continue
		}
		skimmed++
		s := newScanner(text+"a", false, 1, Detected())
		for len(s.text) > len(text)+1-end && !errors.Is(s.next(), errShort) {
		}
		require.Equal(t, text[end:]+"a", s.text, "%q", text)
	}
	assert.Greater(t, skimmed, 10_000)
}

func TestEveryGoodRecordOfALargeFileSurvivesTheBadOnes(t *testing.T) {
	columns := []Column{{Name: "ID", Type: vector.IntegerType}, {Name: "NOTE", Type: vector.VarcharType}}
	for name, spelling := range map[string]struct {
		good string
		bad  []string
	}{
		"a.csv":   {"%d,\"x,\"\"y\"\n", []string{"one,a\n", "1\n", "1,\"a\"b\n"}},
		"cr.csv":  {"%d,\"x,\"\"y\"\r", []string{"one,a\r", "1,2,3\r"}},
		"a.jsonl": {`{"id": %d, "note": "x,\"y"}` + "\n", []string{"{\"id\": \"one\"}\n", "{\"id\": 1\n", "{\"id\":\n", "{\"id\": \"1\n", "7\n"}},
	} {
		var content strings.Builder
		var rows []string
		var faults []int
		for line := 1; line <= 200_000; line++ {
			if line%9973 == 0 {
				content.WriteString(spelling.bad[len(faults)%len(spelling.bad)])
				faults = append(faults, line)
			} else {
				fmt.Fprintf(&content, spelling.good, line)
				rows = append(rows, fmt.Sprintf(`%d|x,"y`, line))
			}
		}
		gotRows, gotFaults := readAll(t, inputOf(name, content.String()), Detected(), columns, ToTable)
		require.Equal(t, faults, gotFaults, name)
		require.Equal(t, rows, gotRows, name)
	}
}

func TestInferredColumnsHoldEveryValue(t *testing.T) {
	for _, c := range []struct{ name, content, columns, rows string }{
		{"a.csv", "id,price,ok,day,zip\n1,2.5,true,2026-01-02,01234\n2,10.25,FALSE,,99999\n",
			"ID NUMBER(38,0), PRICE NUMBER(38,2), OK BOOLEAN, DAY DATE, ZIP VARCHAR", "1|2.50|true|2026-01-02|01234 2|10.25|false|NULL|99999"},
		{"a.csv", "Sales\n\nUnit Price;Day\n1.234,5;25.03.2026\n2.000;4.3.2026\n", "Unit Price NUMBER(38,1), DAY DATE", "1234.5|2026-03-25 2000.0|2026-03-04"},
		{"a.txt", "1\t1e3\t12:30:00\n2\t0.5\t1:05 PM\n", "C1 NUMBER(38,0), C2 FLOAT, C3 TIME(9)", "1|1000|12:30:00 2|0.5|13:05:00"},
		{"a.csv", "at,zoned\n2026-01-02,2026-01-02T03:04:05+02:00\n2026-01-02 03:04:05.5,\n",
			"AT TIMESTAMP_NTZ(9), ZONED TIMESTAMP_TZ(9)", "2026-01-02 00:00:00|2026-01-02 03:04:05 +0200 2026-01-02 03:04:05.5|NULL"},
		{"a.csv", "n\n" + strings.Repeat("1\n", 3) + "n/a\n", "N VARCHAR", "1 1 1 n/a"},
		{"a.csv", "Order,,,Parcel,\nid,a,b,c,d\n1,x,x,x,x\n", "ID NUMBER(38,0), A VARCHAR, B VARCHAR, C VARCHAR, D VARCHAR", "1|x|x|x|x"},
		{"a.jsonl", `{"day": "31 Jan 2026"}`, "DAY DATE", "2026-01-31"},
		{"a", `[{"z": 1, "tags": [1], "day": "2026-01-02"}, {"z": 1.234, "code": "007", "day": null}]`,
			"Z NUMBER(38,3), TAGS ARRAY, DAY DATE, CODE VARCHAR", "1.000|[1]|2026-01-02|NULL 1.234|NULL|NULL|007"},
	} {
		var inference Inference
		require.NoError(t, inference.Add(t.Context(), inputOf(c.name, c.content), Detected()))
		var columns []string
		for _, column := range inference.Columns() {
			columns = append(columns, column.Name+" "+strings.TrimSuffix(column.Type.String(), "(16777216)"))
		}
		assert.Equal(t, c.columns, strings.Join(columns, ", "))
		rows, faults := readAll(t, inputOf(c.name, c.content), Detected(), inference.Columns(), AsInferred)
		assert.Empty(t, faults)
		assert.Equal(t, c.rows, strings.Join(rows, " "))
	}
}
