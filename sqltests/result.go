package sqltests

import (
	"crypto/md5"
	"fmt"
	"io"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/dyntab/dyntab/engine"
	"github.com/dyntab/dyntab/internal/linediff"
)

// result is the rows of a query, with each value spelled as files spell it.
type result [][]string

func readResult(rows *engine.Rows, types, order string) (result, error) {
	var all result
	for rows.Next() {
		row := make([]string, len(types))
		for i := range row {
			row[i] = spell(rows, i, types[i])
		}
		all = append(all, row)
	}
	switch order {
	case "rowsort":
		slices.SortFunc(all, slices.Compare)
	case "valuesort":
		values := all.values()
		slices.Sort(values)
		all = slices.Collect(slices.Chunk(values, len(types)))
	}
	return all, rows.Err()
}

// spell gives a value as its column's letter asks. I cuts a fraction off and R rounds it, as in SQLite's runner.
func spell(rows *engine.Rows, column int, letter byte) string {
	text := rows.Text(column)
	if text == "" {
		return "(empty)"
	}
	if letter == 'T' {
		return text
	}
	switch value := rows.Value(column).(type) {
	case bool:
		text = "0"
		if value {
			text = "1"
		}
	case float64:
		if letter == 'R' && !math.IsInf(value, 0) {
			return strconv.FormatFloat(value, 'f', 3, 64)
		}
	}
	number, ok := new(big.Rat).SetString(text)
	switch {
	case !ok || strings.Trim(text, "0123456789+-.eE") != "":
		return text
	case letter == 'R':
		return number.FloatString(3)
	default:
		return new(big.Int).Quo(number.Num(), number.Denom()).String()
	}
}

func (r result) values() []string { return slices.Concat(r...) }

func (r result) lines() []string {
	lines := make([]string, len(r))
	for i, row := range r {
		lines[i] = strings.Join(row, "\t")
	}
	return lines
}

const hashPhrase = " values hashing to "

// digest is the line that stands for a long result in SQLite's files.
func (r result) digest() string {
	values := r.values()
	hash := md5.New()
	for _, value := range values {
		_, _ = io.WriteString(hash, value+"\n") // A hash's Write never fails.
	}
	return fmt.Sprintf("%d%s%x", len(values), hashPhrase, hash.Sum(nil))
}

// difference returns how the result differs from the lines that a file expects, or "" if it does not.
func (r result) difference(want []string) string {
	want, _ = r.cutComments(want)
	if got := r.linesLike(want); !slices.Equal(want, got) {
		return linediff.Format(want, got)
	}
	return ""
}

// cutComments tells rows from comments. If a value of the result starts with #, all are taken for rows.
func (r result) cutComments(lines []string) (rows, comments []string) {
	hashIsData := slices.ContainsFunc(r.values(), isComment)
	for _, line := range lines {
		if isComment(line) && !hashIsData {
			comments = append(comments, line)
		} else {
			rows = append(rows, line)
		}
	}
	return rows, comments
}

// linesLike writes the result in the way that want is written: a row to a line, a value to a line, or as a digest.
func (r result) linesLike(want []string) []string {
	got := r.lines()
	switch {
	case slices.Equal(want, got):
		return got
	case len(want) == 1 && strings.Contains(want[0], hashPhrase):
		return []string{r.digest()}
	case len(want) > 0 && !slices.ContainsFunc(want, hasTab):
		got = r.values()
	}
	if len(got) == 0 {
		return nil
	}
	return strings.Split(strings.Join(got, "\n"), "\n") // A value may hold line breaks of its own.
}

func hasTab(line string) bool { return strings.Contains(line, "\t") }
