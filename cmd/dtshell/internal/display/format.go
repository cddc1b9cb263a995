package display

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/dyntab/dyntab/engine"
)

// Format is a way to write results. A failure to write shows when the writer is flushed.
type Format struct {
	Name string
	// WriteRows writes the result of a statement that began at start, or returns its error.
	WriteRows func(out *Screen, rows Rows, start time.Time) error
	// WriteError is nil if errors go to standard error.
	WriteError func(out *Screen, err error)
}

// Rows is a result, read as an *engine.Rows is.
type Rows interface {
	Columns() []engine.Column
	Next() bool
	Err() error
	IsNull(column int) bool
	Text(column int) string
}

// Formats are all the formats. The first is the default.
var Formats = []Format{
	{Name: "table", WriteRows: writeTable},
	{Name: "line", WriteRows: writeLines},
	{Name: "csv", WriteRows: delimited{separator: ',', null: "", escape: escapeCSV}.write},
	{Name: "tsv", WriteRows: delimited{separator: '\t', null: `\N`, escape: tsvEscapes.Replace}.write},
	{Name: "json", WriteRows: writeJSON, WriteError: writeJSONError},
}

// FormatNamed finds a format by its name, in any letter case.
func FormatNamed(name string) (Format, error) {
	for _, format := range Formats {
		if strings.EqualFold(format.Name, name) {
			return format, nil
		}
	}
	return Format{}, errors.New("expected table, line, csv, tsv or json")
}

// Texts returns the rows of a result that the shell made itself.
func Texts(names []string, rows ...[]string) Rows {
	result := &texts{rest: rows}
	for _, name := range names {
		result.columns = append(result.columns, engine.Column{Name: name})
	}
	return result
}

type texts struct {
	columns []engine.Column
	row     []string
	rest    [][]string
}

func (t *texts) Columns() []engine.Column { return t.columns }
func (t *texts) Err() error               { return nil }
func (t *texts) IsNull(int) bool          { return false }
func (t *texts) Text(column int) string   { return t.row[column] }

func (t *texts) Next() bool {
	if len(t.rest) == 0 {
		return false
	}
	t.row, t.rest = t.rest[0], t.rest[1:]
	return true
}

func isNumeric(column engine.Column) bool { return column.Type == "NUMBER" || column.Type == "FLOAT" }

// delimited writes a header and then each row as it arrives.
type delimited struct {
	separator byte
	null      string
	escape    func(string) string
}

func (d delimited) write(out *Screen, rows Rows, _ time.Time) error {
	columns := rows.Columns()
	more := rows.Next()
	if !more && rows.Err() != nil {
		return rows.Err()
	}
	var line []byte
	writeLine := func(field func(column int) string) {
		line = line[:0]
		for i := range columns {
			if i > 0 {
				line = append(line, d.separator)
			}
			line = append(line, field(i)...)
		}
		line = append(line, '\n')
		_, _ = out.Write(line)
	}
	writeLine(func(i int) string { return d.escape(columns[i].Name) })
	for ; more; more = rows.Next() {
		writeLine(func(i int) string {
			if rows.IsNull(i) {
				return d.null
			}
			return d.escape(rows.Text(i))
		})
	}
	return rows.Err()
}

// escapeCSV quotes an empty string too, which sets it apart from NULL.
func escapeCSV(text string) string {
	if text != "" && !strings.ContainsAny(text, ",\"\r\n") {
		return text
	}
	return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
}

var tsvEscapes = strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`)

// writeJSON holds the line back until the last row, since a query may yet fail and must then give an error line alone.
func writeJSON(out *Screen, rows Rows, start time.Time) error {
	columns := rows.Columns()
	line := []byte(`{"columns":[`)
	for _, column := range columns {
		line = appendJSONString(appendComma(line), column.Name)
	}
	line = append(line, `],"rows":[`...)
	var held spool
	defer held.close()
	for rows.Next() {
		if line = appendComma(line); len(line) > spoolAfter {
			if err := held.add(line); err != nil {
				return err
			}
			line = line[:0]
		}
		line = append(line, '[')
		for i, column := range columns {
			line = appendJSONValue(appendComma(line), rows, i, column)
		}
		line = append(line, ']')
	}
	if err := rows.Err(); err != nil {
		return err
	}
	elapsed := time.Since(start)
	if err := held.copyTo(out); err != nil {
		return err
	}
	fmt.Fprintf(out, "%s],\"elapsed_ms\":%.3f}\n", line, elapsed.Seconds()*1000)
	return nil
}

func writeJSONError(out *Screen, err error) {
	fmt.Fprintf(out, "{\"error\":%s}\n", appendJSONString(nil, err.Error()))
}

// appendComma appends the comma that goes before any item of an array but the first.
func appendComma(line []byte) []byte {
	if line[len(line)-1] == '[' {
		return line
	}
	return append(line, ',')
}

func appendJSONValue(line []byte, rows Rows, i int, column engine.Column) []byte {
	if rows.IsNull(i) {
		return append(line, "null"...)
	}
	text := rows.Text(i)
	if column.Type == "BOOLEAN" || isNumeric(column) && text != "NaN" && !strings.HasSuffix(text, "inf") {
		return append(line, text...)
	}
	return appendJSONString(line, text)
}

func appendJSONString(line []byte, text string) []byte {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return append(append(append(line, '"'), text...), '"')
	}
	buffer := bytes.NewBuffer(line)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // Every string can be encoded, and a buffer never fails.
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}

// writeLines writes each value on a line of its own, after its column's name.
func writeLines(out *Screen, rows Rows, _ time.Time) error {
	columns, width := rows.Columns(), 0
	for _, column := range columns {
		width = max(width, runewidth.StringWidth(visible(column.Name)))
	}
	for first := true; rows.Next(); first = false {
		if !first {
			fmt.Fprintln(out)
		}
		for i, column := range columns {
			value := strings.ReplaceAll(visible(rows.Text(i)), "\n", "\n"+strings.Repeat(" ", width+len(" = ")))
			fmt.Fprintf(out, "%s = %s\n", out.Paint(Bold, runewidth.FillLeft(visible(column.Name), width)), value)
		}
	}
	return rows.Err()
}
