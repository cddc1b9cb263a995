package load

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/datetime"
	"github.com/dyntab/dyntab/internal/expr/decimal"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

type csvWriter struct {
	*textWriter
	format *Format
	zone   *time.Location
	// layouts has the format that was given for a kind of date or time.
	layouts         map[vector.Kind]datetime.Format
	null, recordEnd string
	// marks are the characters that a field cannot hold bare.
	marks string
}

func newCSVWriter(text *textWriter, format *Format, columns []Column, header bool, zone *time.Location) (*csvWriter, error) {
	w := &csvWriter{
		textWriter: text, format: format, zone: zone, layouts: map[vector.Kind]datetime.Format{},
		recordEnd: cmp.Or(format.recordDelimiter, "\n"),
	}
	w.marks = "\r\n" + w.recordEnd + format.fieldDelimiter + format.quote + format.unenclosedEscape
	if len(format.nullIf) > 0 {
		w.null = format.nullIf[0]
	} else if format.detect && len(columns) == 1 {
		w.null = `\N` // An empty line would be no row.
	}
	names := &vector.Batch{Weights: vector.Ones(1)}
	for _, column := range columns {
		if layout := format.layoutOf(column.Type.Kind); layout != "" {
			w.layouts[column.Type.Kind] = datetime.CompileFormat(layout)
		}
		names.Columns = append(names.Columns, vector.Of(vector.VarcharType, vector.VarcharValue(column.Name)))
	}
	if !header {
		return w, nil
	}
	return w, w.Write(names)
}

func (w *csvWriter) Write(batch *vector.Batch) error {
	for row := range batch.Len() {
		for i, column := range batch.Columns {
			if i > 0 {
				w.text = append(w.text, w.format.fieldDelimiter...)
			}
			if column.IsNull(row) {
				w.text = append(w.text, w.null...)
			} else if err := w.field(w.spell(column.Value(row)), column.Type.Kind); err != nil {
				return err
			}
		}
		w.text = append(w.text, w.recordEnd...)
	}
	return w.flush()
}

func (w *csvWriter) spell(value vector.Value) string {
	var text string
	switch kind := value.Type.Kind; {
	case kind == vector.Varchar && w.format.escapeFormulas && startsFormula(value.Str):
		return "'" + value.Str
	case kind == vector.Binary && w.format.binaryFormat == "BASE64":
		return base64.StdEncoding.EncodeToString([]byte(value.Str))
	case kind == vector.Varchar, kind == vector.Binary && w.format.binaryFormat != "HEX":
		return value.Str
	case datetime.IsTemporal(kind):
		if layout, given := w.layouts[kind]; given {
			return string(layout.Append(nil, datetime.ToTime(kind, value.Int, w.zone)))
		}
		return string(appendTime(nil, value, w.zone, w.format.detect))
	case kind == vector.Number:
		text = decimal.String(value.Int, int(value.Type.Scale))
	default:
		text = expr.Display(value, w.zone)
	}
	if w.format.decimalSeparator == "," && isNumeric(value.Type.Kind) {
		return strings.Replace(text, ".", ",", 1)
	}
	return text
}

// startsFormula reports whether a spreadsheet would compute text, and not show it.
func startsFormula(text string) bool {
	trimmed := strings.TrimLeft(text, " ")
	return trimmed != "" && strings.Contains("=+-@\t\r\n", trimmed[:1])
}

// appendTime loses no digit. Unless short, a timestamp has at least the three that Snowflake writes.
func appendTime(text []byte, value vector.Value, zone *time.Location, short bool) []byte {
	kind := value.Type.Kind
	t, fraction := datetime.ToTime(kind, value.Int, zone), ".999999999"
	if !short && t.Nanosecond()%int(time.Millisecond) == 0 {
		fraction = ".000"
	}
	switch kind {
	case vector.Date:
		return t.AppendFormat(text, time.DateOnly)
	case vector.Time:
		return t.AppendFormat(text, time.TimeOnly+".999999999")
	case vector.TimestampNTZ:
		return t.AppendFormat(text, time.DateTime+fraction)
	}
	if short {
		return t.AppendFormat(text, time.DateTime+fraction+"-07:00")
	}
	return t.AppendFormat(text, time.DateTime+fraction+" -0700")
}

// field writes text so that the same format reads it back. Snowflake encloses all but
// numbers and booleans, and a detected format only what needs it.
func (w *csvWriter) field(text string, kind vector.Kind) error {
	format := w.format
	isBare := !strings.ContainsAny(text, w.marks)
	mistakable := text == "" || text == `\N` || text[0] == ' ' || slices.Contains(format.nullIf, text)
	switch {
	case format.quote != "" && (!isBare || mistakable || !format.detect && !isNumeric(kind) && kind != vector.Boolean):
		w.text = append(w.text, format.quote...)
		w.escape(text, format.quote+format.enclosedEscape, cmp.Or(format.enclosedEscape, format.quote))
		w.text = append(w.text, format.quote...)
	case isBare:
		w.text = append(w.text, text...)
	default:
		return w.unenclosed(text)
	}
	return nil
}

func (w *csvWriter) escape(text, marks, escape string) {
	for i := range len(text) {
		if strings.IndexByte(marks, text[i]) >= 0 {
			w.text = append(w.text, escape...)
		}
		w.text = append(w.text, text[i])
	}
}

func (w *csvWriter) unenclosed(text string) error {
	escape, delimiter := w.format.unenclosedEscape, w.format.fieldDelimiter
	for i := range len(text) {
		rest := text[i:]
		ends := strings.HasPrefix(rest, w.recordEnd) || delimiter != "" && strings.HasPrefix(rest, delimiter) ||
			w.recordEnd == "\n" && strings.HasPrefix(rest, "\r\n")
		if ends && escape == "" {
			return sqlerr.New(sqlerr.Data, "value '%s' holds a delimiter; set FIELD_OPTIONALLY_ENCLOSED_BY or ESCAPE_UNENCLOSED_FIELD", abbreviate(text))
		}
		if ends || rest[:1] == escape {
			w.text = append(w.text, escape...)
		}
		w.text = append(w.text, text[i])
	}
	return nil
}
