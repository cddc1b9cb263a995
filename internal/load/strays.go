package load

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

// A file that people have saved may have rows that are not data: units, a second header, totals.
// Detection cannot be sure of any of them, so it neither loads nor drops one, and says what it saw.

// noValue matches what people write in a cell that they have no value for.
var noValue = regexp.MustCompile(`(?i)^(?:|[-–—?.]+|#?n[/.]?a\.?|nan|nil|null|none|unknown|missing|tbd|\\N)$`)

// unit matches such as kg, $, (m/s) and m2, but not a code such as A12.
var unit = regexp.MustCompile(`^\D{1,16}(?:[23][)\]]?)?$`)

// checkFirstRecord refuses rows whose first gives the units of the others. As data, it would make every column text.
func (f *File) checkFirstRecord(rows []record) error {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r record) bool { return isBlankRecord(r) || len(r.fields) < f.width })
	if len(rows) < 2 || f.format.given["PARSE_HEADER"] {
		return nil
	}
	var units []string
	hasWords := false
	for i, cell := range rows[0].fields[:f.width] {
		switch text := strings.TrimSpace(cell.text); {
		case f.isNull(cell) || noValue.MatchString(text):
		case f.isValue(cell):
			return nil
		case unit.MatchString(text) && f.holdsValues(rows[1:], i):
			units = append(units, text)
		default:
			hasWords = true
		}
	}
	// One word among numbers, in a row that is otherwise like the rest, is more likely a remark.
	if len(units) == 0 || len(units) == 1 && (hasWords || f.width == 1) {
		return nil
	}
	return sqlerr.New(sqlerr.Data, "line %d looks like a row of units, such as '%s'; remove it, or set SKIP_HEADER = %[1]d to start below it, "+
		"or PARSE_HEADER = TRUE to read it as data", rows[0].line, units[0])
}

// holdsValues reports whether a column has numbers, dates or the like, and no text.
func (f *File) holdsValues(rows []record, column int) bool {
	var seen evidence
	spelling := f.format.speller()
	for _, r := range rows {
		if cell := r.fields[column]; !f.isNull(cell) {
			seen.addText(spelling, cell.text)
		}
	}
	return seen.kinds != 0 && !seen.has(vector.Varchar)
}

// checkRepeatsHeader refuses the header where it comes again, as it does in files that were joined end to end.
func (f *File) checkRepeatsHeader(fields []field) error {
	same := func(heading, cell field) bool { return heading.text == strings.TrimPrefix(cell.text, byteOrderMark) }
	if !f.format.detect || len(f.headings) < 2 || !slices.EqualFunc(f.headings, fields, same) {
		return nil
	}
	return sqlerr.New(sqlerr.Data, "the line repeats the header; remove it, or give a FILE_FORMAT to load it as data")
}

// checkLastRecord refuses a file that ends as c does, if that is with a spreadsheet's row of totals:
// a label, and some empty cells. Loaded as data, it would count every amount twice.
func (f *File) checkLastRecord(c *chunk) error {
	last := len(c.places) - 1
	if !f.format.detect || f.format.fileType != CSV || f.matching == ByPosition || last < 0 || len(c.columns) == 0 {
		return nil
	}
	label := c.columns[0].Strings[last]
	if !slices.Contains([]string{"TOTAL", "TOTALS", "GRANDTOTAL", "SUM"}, lettersAndDigits(label)) ||
		!slices.ContainsFunc(c.columns, func(column *vector.Vector) bool { return column.IsNull(last) }) {
		return nil
	}
	err := sqlerr.New(sqlerr.Data, "the last row, '%s', looks like a row of totals; remove it, or give a FILE_FORMAT to load it as data", label)
	return f.locate(err, ", line %d", c.places[last].Line)
}
