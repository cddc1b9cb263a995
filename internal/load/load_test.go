package load

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/library"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

var orders = []Column{
	{Name: "ID", Type: vector.IntegerType, NotNull: true},
	{Name: "CUSTOMER", Type: vector.VarcharType},
	{Name: "AMOUNT", Type: vector.NumberType(10, 2)},
	{Name: "ORDER_DATE", Type: vector.DateType},
}

const cleanFile = "id,customer,amount,order_date\n1,Zoë,1234.50,2026-03-04\n2,\"Lee, J\",-7.25,2026-03-25\n3,,,\n"

var cleanRows = []string{"1|Zoë|1234.50|2026-03-04", "2|Lee, J|-7.25|2026-03-25", "3|NULL|NULL|NULL"}

func inputOf(name, content string) Input {
	return Input{Name: name, Size: int64(len(content)), Data: strings.NewReader(content)}
}

// read loads content into orders. Options are NAME=value.
func read(t *testing.T, content string, format *Format, options ...string) (rows []string, err error) {
	for _, option := range options {
		name, value, _ := strings.Cut(option, "=")
		require.NoError(t, format.Set(name, value))
	}
	file, err := Open(t.Context(), inputOf("orders.csv", content), format, orders, ToTable)
	if err != nil {
		return nil, err
	}
	err = file.Read(t.Context(), library.Standard(), nil, func(batch *Rows) error {
		if len(batch.Faults) > 0 {
			return batch.Faults[0].Err
		}
		for i := range batch.Len() {
			cells := []string{"-", "-", "-", "-"}
			for c, value := range batch.Row(i) {
				if cells[file.Targets()[c]] = "NULL"; !value.Null {
					cells[file.Targets()[c]] = expr.Display(value, time.UTC)
				}
			}
			rows = append(rows, strings.Join(cells, "|"))
		}
		return nil
	})
	return rows, err
}

func encode(t *testing.T, e encoding.Encoding, text string) string {
	encoded, err := e.NewEncoder().String(text)
	require.NoError(t, err)
	return encoded
}

func compress(t *testing.T, text string) string {
	var archive bytes.Buffer
	w := gzip.NewWriter(&archive)
	_, err := w.Write([]byte(text))
	require.NoError(t, errors.Join(err, w.Close()))
	return archive.String()
}

func TestFilesAsPeopleSaveThemGiveTheCleanRows(t *testing.T) {
	for name, content := range map[string]string{
		"clean":            cleanFile,
		"no header":        cleanFile[strings.Index(cleanFile, "\n")+1:],
		"no final newline": strings.TrimSuffix(cleanFile, "\n"),
		"byte order mark":  byteOrderMark + cleanFile,
		"UTF-16":           encode(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), cleanFile),
		"bare UTF-16":      encode(t, unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), cleanFile),
		"Windows-1252":     encode(t, charmap.Windows1252, cleanFile),
		"gzip":             compress(t, cleanFile),
		"CRLF":             strings.ReplaceAll(cleanFile, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(cleanFile, "\n", "\r"),
		"title":            "Orders, March,,\n\n" + cleanFile,
		"empty rows":       strings.ReplaceAll(cleanFile, "\n", "\n,,,\n\n"),
		"European":         "ID;Customer;Amount;Order Date\n1;Zoë;1.234,50;04.03.2026\n2;Lee, J;-7,25;25.03.2026\n3;;;\n",
		"American":         "id,customer,amount,orderDate\n1,Zoë,\"1,234.50\",3/4/2026\n2,\"Lee, J\",(7.25),3/25/2026\n3,,,\n",
		"reordered tabs":   "order_date\tamount\tid\tcustomer\nMarch 4, 2026\t1 234.5\t1\tZoë\n25-Mar-2026\t-7.25\t2\tLee, J\n\t\t3\t\n",
		"spaced out":       "id, customer, amount, order_date\n1, Zoë, 1234.50, 2026-03-04\n2,\"Lee, J\", -7.25, 2026-03-25\n3, , , \n",
		"trailing bars":    "1|Zoë|1234.5|2026/03/04|\n2|Lee, J|-7.25|20260325|\n3||||\n",
	} {
		t.Run(name, func(t *testing.T) {
			rows, err := read(t, content, Detected())
			require.NoError(t, err)
			require.Equal(t, cleanRows, rows)
		})
	}
}

func TestAmbiguityNamesTheOptionThatSettlesIt(t *testing.T) {
	for _, c := range []struct{ content, option, row string }{
		{"1,a,1,03/04/2026\n", "DATE_FORMAT=DD/MM/YYYY", "1|a|1.00|2026-04-03"},
		{"1.200,a,,\n", "DECIMAL_SEPARATOR=,", "1200|a|NULL|NULL"},
		{"1;a;1.250;\n", "DECIMAL_SEPARATOR=,", "1|a|1250.00|NULL"},
		{"id,client,amount,order_date\n1,a,2,\n", "SKIP_HEADER=1", "1|a|2.00|NULL"},
	} {
		_, err := read(t, c.content, Detected())
		require.ErrorContains(t, err, strings.Split(c.option, "=")[0])
		rows, err := read(t, c.content, Detected(), c.option)
		require.NoError(t, err)
		require.Equal(t, []string{c.row}, rows)
	}
}

func TestExactFormatFollowsSnowflake(t *testing.T) {
	for _, c := range []struct {
		content, row string
		options      []string
	}{
		{`1,"a",\N,`, `1|"a"|NULL|NULL`, nil},
		{`1,a\,b,1.005,01/02/2026`, "1|a,b|1.01|2026-01-02", nil},
		{"1,\"a\"\"\nb\",,", "1|a\"\nb|NULL|NULL", []string{`FIELD_OPTIONALLY_ENCLOSED_BY="`}},
		{`1,"",,`, "1||NULL|NULL", []string{`FIELD_OPTIONALLY_ENCLOSED_BY="`}},
		{"x\n1:: a ::NA::", "1|a|NULL|NULL", []string{"SKIP_HEADER=1", "FIELD_DELIMITER=::", "TRIM_SPACE=TRUE", "NULL_IF=NA"}},
		{"1,a", "1|a|NULL|NULL", []string{"ERROR_ON_COLUMN_COUNT_MISMATCH=FALSE"}},
		{"amount,id\n2,1", "1|-|2.00|-", []string{"PARSE_HEADER=TRUE", "MATCH_BY_COLUMN_NAME=CASE_INSENSITIVE"}},
	} {
		rows, err := read(t, c.content, Exact(), c.options...)
		require.NoError(t, err, c.content)
		require.Equal(t, []string{c.row}, rows)
	}
}

func TestBadRowIsLocated(t *testing.T) {
	good := strings.Repeat("1,\"two\nlines\",1.50,2026-01-01\n", 50_000) // more than one read, and many chunks
	for bad, message := range map[string]string{
		"1,a,ten,\n":         "orders.csv', line 100001, column AMOUNT, value 'ten'",
		"1,a,1,2026-02-30\n": "line 100001, column ORDER_DATE, value '2026-02-30'",
		",a,1,\n":            "line 100001, column ID, value '': NULL result in a non-nullable column",
		"1,a\n":              "line 100001: the number of columns in the file (2)",
		"1,\"a\"b,1,\n":      "line 100001: found 'b,1,' after the closing quote",
	} {
		_, err := read(t, good+bad+"1,a,also bad,\n", Detected())
		require.ErrorContains(t, err, message)
	}
}

func TestRowOfTotalsIsRefusedOnlyAtTheEnd(t *testing.T) {
	const header, data, totals = "customer,id,amount\n", "Ann,1,2\n", "Total:,1,\n"
	_, err := read(t, header+data+totals+"\n", Detected())
	require.ErrorContains(t, err, "line 3: the last row, 'Total:', looks like a row of totals")
	rows, err := read(t, header+totals+data, Detected())
	require.NoError(t, err)
	require.Len(t, rows, 2)
}

func TestRowOfUnitsIsNotTakenForData(t *testing.T) {
	infer := func(first string, format *Format) error {
		return new(Inference).Add(t.Context(), inputOf("a.csv", "name,mass,area\n"+first+"\nAl,1.5,2\nBo,3,4\n"), format)
	}
	for _, units := range []string{",kg,", "-,$,-", ",(kg),(m2)", "text,float,int"} {
		require.ErrorContains(t, infer(units, Detected()), "line 2 looks like a row of units", units)
		settled := Detected()
		require.NoError(t, settled.Set("PARSE_HEADER", "TRUE"))
		require.NoError(t, infer(units, settled), units)
	}
	for _, data := range []string{"Cy,n/a,N/A", "Cy,pending,", ",kg,7", ",A12,B34", "Cy,,"} {
		require.NoError(t, infer(data, Detected()), data)
	}
}

func TestRepeatedHeaderIsABadRow(t *testing.T) {
	for _, start := range []string{"", byteOrderMark} {
		_, err := read(t, cleanFile+start+cleanFile, Detected())
		require.ErrorContains(t, err, "line 5: the line repeats the header")
	}
}

func TestTruncatedArchiveIsAnError(t *testing.T) {
	archive := compress(t, cleanFile)
	_, err := read(t, archive[:len(archive)-6], Detected())
	require.ErrorContains(t, err, "unexpected EOF")
}

func TestRowsKeepTheirOrder(t *testing.T) {
	var content strings.Builder
	var want []string
	for i := range 3*vector.BatchSize + 1 {
		fmt.Fprintf(&content, "%d,a,,\n", i)
		want = append(want, fmt.Sprintf("%d|a|NULL|NULL", i))
	}
	rows, err := read(t, content.String(), Exact())
	require.NoError(t, err)
	require.Equal(t, want, rows)
}

// FuzzDetect checks that any file either loads or is refused with an error about the file.
func FuzzDetect(f *testing.F) {
	for _, seed := range []string{cleanFile, "", "sep=;\n1;a;1,5;3.4.2026", "\xff\xfe1\x00", "Title\n\n\"id\" , \"amount\"\r1,\"", "\x1f\x8b", "1,a\\"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		for _, format := range []*Format{Detected(), Exact()} {
			if _, err := read(t, content, format); err != nil {
				require.NotErrorIs(t, err, sqlerr.Internal)
				require.ErrorContains(t, err, "orders.csv")
			}
		}
	})
}

// FuzzPlainReadersAgreeWithCasts checks the fast path against the general one.
func FuzzPlainReadersAgreeWithCasts(f *testing.F) {
	for _, seed := range []string{"-12.5", "1.", "99999999.99", "100000000", "-", "1.2.3", "2024-02-29", "2023-02-29", "1969-12-31", "é", "\xa9"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, column := range orders {
			fields := vector.Of(vector.VarcharType, vector.VarcharValue(text))
			if plain := Exact().plainReaderOf(column.Type)(fields); plain != nil {
				cast, err := expr.CastVector(fields, column.Type, nil)
				require.NoError(t, err)
				require.Equal(t, cast.Value(0), plain.Value(0))
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	content := strings.Repeat("1234567,carefully final deposits,21168.23,1996-03-13\n", 500_000)
	file, err := Open(b.Context(), inputOf("orders.csv", content), Detected(), orders, ToTable)
	require.NoError(b, err)
	b.SetBytes(int64(len(content)))
	for b.Loop() {
		require.NoError(b, file.Read(b.Context(), library.Standard(), nil, func(*Rows) error { return nil }))
	}
}
