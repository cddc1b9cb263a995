package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/dyntab/dyntab/engine"
)

// format is a way to write results. A failure to write shows when the writer is flushed.
type format struct {
	// writeRows writes the result of a statement that began at start, or returns its error.
	writeRows func(out *bufio.Writer, rows *engine.Rows, start time.Time) error
	// writeError is nil if errors go to standard error.
	writeError func(out *bufio.Writer, err error)
}

var formats = map[string]format{
	"table": {writeRows: writeTable},
	"csv":   {writeRows: delimited{separator: ',', null: "", escape: escapeCSV}.write},
	"tsv":   {writeRows: delimited{separator: '\t', null: `\N`, escape: tsvEscapes.Replace}.write},
	"json":  {writeRows: writeJSON, writeError: writeJSONError},
}

func isNumeric(column engine.Column) bool { return column.Type == "NUMBER" || column.Type == "FLOAT" }

// delimited writes a header and then each row as it arrives.
type delimited struct {
	separator byte
	null      string
	escape    func(string) string
}

func (d delimited) write(out *bufio.Writer, rows *engine.Rows, _ time.Time) error {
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
func writeJSON(out *bufio.Writer, rows *engine.Rows, start time.Time) error {
	columns := rows.Columns()
	line := []byte(`{"columns":[`)
	for _, column := range columns {
		line = appendJSONString(appendComma(line), column.Name)
	}
	line = append(line, `],"rows":[`...)
	for rows.Next() {
		line = append(appendComma(line), '[')
		for i, column := range columns {
			line = appendJSONValue(appendComma(line), rows, i, column)
		}
		line = append(line, ']')
	}
	if err := rows.Err(); err != nil {
		return err
	}
	fmt.Fprintf(out, "%s],\"elapsed_ms\":%.3f}\n", line, time.Since(start).Seconds()*1000)
	return nil
}

func writeJSONError(out *bufio.Writer, err error) {
	fmt.Fprintf(out, "{\"error\":%s}\n", appendJSONString(nil, err.Error()))
}

// appendComma appends the comma that goes before any item of an array but the first.
func appendComma(line []byte) []byte {
	if line[len(line)-1] == '[' {
		return line
	}
	return append(line, ',')
}

func appendJSONValue(line []byte, rows *engine.Rows, i int, column engine.Column) []byte {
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

// writeTable draws a box around the rows, with numbers to the right of their columns.
func writeTable(out *bufio.Writer, rows *engine.Rows, _ time.Time) error {
	columns := rows.Columns()
	widths := make([]int, len(columns))
	var table [][][]string // row, column, line
	addRow := func(text func(column int) string) {
		cells := make([][]string, len(columns))
		for i := range cells {
			cells[i] = strings.Split(strings.Map(visible, text(i)), "\n")
			for _, line := range cells[i] {
				widths[i] = max(widths[i], runewidth.StringWidth(line))
			}
		}
		table = append(table, cells)
	}
	addRow(func(i int) string { return columns[i].Name })
	for rows.Next() {
		addRow(rows.Text)
	}
	if err := rows.Err(); err != nil {
		return err
	}
	rule := "+"
	for _, width := range widths {
		rule += strings.Repeat("-", width+2) + "+"
	}
	fmt.Fprintln(out, rule)
	for row, cells := range table {
		writeTableRow(out, columns, widths, cells)
		if row == 0 || row == len(table)-1 {
			fmt.Fprintln(out, rule)
		}
	}
	return nil
}

func writeTableRow(out *bufio.Writer, columns []engine.Column, widths []int, cells [][]string) {
	height := 0
	for _, cell := range cells {
		height = max(height, len(cell))
	}
	for line := range height {
		for i, cell := range cells {
			text, pad := "", runewidth.FillRight
			if line < len(cell) {
				text = cell[line]
			}
			if isNumeric(columns[i]) {
				pad = runewidth.FillLeft
			}
			fmt.Fprintf(out, "| %s ", pad(text, widths[i]))
		}
		fmt.Fprintln(out, "|")
	}
}

// visible replaces a control character, which would move a terminal's cursor, with Unicode's picture of it.
func visible(r rune) rune {
	if r < ' ' && r != '\n' {
		return '\u2400' + r
	}
	return r
}
