package load

import (
	"strconv"
	"strings"
	"time"

	"github.com/dyntab/dyntab/internal/expr/datetime"
	"github.com/dyntab/dyntab/internal/expr/decimal"
	"github.com/dyntab/dyntab/internal/variant"
	"github.com/dyntab/dyntab/internal/vector"
)

// evidence is what the values of a column have shown of its type.
type evidence struct {
	// kinds has a bit for each vector.Kind.
	kinds uint16
	// declared is the type that Parquet files gave, if they agree, and otherwise zero.
	declared vector.Type
	// numbers is how they read with a decimal point, and withComma how with a decimal comma.
	numbers, withComma digits
}

// digits is the most digits that some numbers have before and after their decimal separator.
type digits struct {
	whole, scale int
	impossible   bool
}

func (d *digits) merge(other digits) {
	*d = digits{max(d.whole, other.whole), max(d.scale, other.scale), d.impossible || other.impossible}
}

func (e *evidence) has(kind vector.Kind) bool { return e.kinds&(1<<kind) != 0 }

func (e *evidence) add(kind vector.Kind) { e.kinds |= 1 << kind }

func (e *evidence) merge(other evidence) {
	if e.kinds == 0 {
		e.declared = other.declared
	} else if e.declared != other.declared && other.kinds != 0 {
		e.declared = vector.Type{}
	}
	e.kinds |= other.kinds
	e.numbers.merge(other.numbers)
	e.withComma.merge(other.withComma)
}

func (e *evidence) addType(t vector.Type) {
	one := evidence{kinds: 1 << t.Kind, declared: t}
	if t.Kind == vector.Number {
		// Parquet's integers are declared wider than they can be.
		one.numbers = digits{whole: min(int(t.Precision-t.Scale), 20), scale: int(t.Scale)}
	}
	e.merge(one)
}

func (e *evidence) addJSON(s speller, value variant.Value) {
	switch value.Kind() {
	case variant.KindNull, variant.KindAbsent:
	case variant.KindString:
		e.add(s.temporalKind(value.Text()))
	case variant.KindNumber:
		unscaled, scale := value.Number()
		e.merge(evidence{kinds: 1 << vector.Number, numbers: digits{whole: decimal.Digits(unscaled) - scale, scale: scale}})
	default:
		e.add(value.Scalar().Type.Kind)
	}
}

// speller is what a format says about how values are written.
type speller struct {
	detect           bool
	decimalSeparator string
	layouts          map[vector.Kind]datetime.Format
}

func (f *Format) speller() speller {
	s := speller{detect: f.detect, decimalSeparator: f.decimalSeparator, layouts: map[vector.Kind]datetime.Format{}}
	for _, kind := range layoutKinds {
		if layout := f.layoutOf(kind); layout != "" {
			s.layouts[kind] = datetime.CompileFormat(layout)
		}
	}
	return s
}

var layoutKinds = []vector.Kind{vector.Date, vector.Time, vector.TimestampNTZ}

func (e *evidence) addText(s speller, text string) {
	if s.detect {
		text = strings.TrimSpace(text)
	}
	switch {
	case text == "" || s.detect && strings.EqualFold(text, "NULL"):
	case strings.EqualFold(text, "true") || strings.EqualFold(text, "false"):
		e.add(vector.Boolean)
	case len(s.layouts) > 0 && s.laidOut(text) != vector.Null:
		e.add(s.laidOut(text))
	case !e.addNumber(s, text):
		e.add(s.temporalKind(text))
	}
}

// addNumber reports whether text is a number. One with a leading zero, such as a postal code, is not.
func (e *evidence) addNumber(s speller, text string) bool {
	if _, isDate := plainDate(text); isDate {
		return false
	}
	text = strings.TrimPrefix(text, "-")
	var asPoint, asComma bool
	if isPlainNumber(text) {
		asPoint, asComma = true, !strings.Contains(text, ".")
	} else if !strings.HasPrefix(text, "+") { // A telephone number has one.
		if s.detect || s.decimalSeparator != "" {
			_, text = cutSign(text)
			asComma = withComma.MatchString(text)
		}
		asPoint = withPoint.MatchString(text) && (s.detect || s.decimalSeparator != "" || fromPoint.Replace(text) == text)
	}
	asPoint, asComma = asPoint && s.decimalSeparator != ",", asComma && s.decimalSeparator != "."
	mantissa, _, scientific := strings.Cut(strings.ToLower(text), "e")
	if !asPoint && !asComma || !strings.ContainsAny(mantissa, "0123456789") || len(text) > 1 && text[0] == '0' && isDigit(text[1]) {
		return false
	}
	e.numbers.merge(digitsOf(mantissa, '.', asPoint))
	e.withComma.merge(digitsOf(mantissa, ',', asComma))
	if e.add(vector.Number); scientific {
		e.add(vector.Float)
	}
	return true
}

func isDigit(b byte) bool { return b-'0' <= 9 }

func digitsOf(text string, separator byte, possible bool) digits {
	d := digits{impossible: !possible}
	count := &d.whole
	for i := range len(text) {
		if text[i] == separator {
			count = &d.scale
		} else if isDigit(text[i]) {
			*count++
		}
	}
	return d
}

func (e *evidence) decimalShown() convention {
	switch {
	case e.has(vector.Varchar) || e.numbers.impossible == e.withComma.impossible:
		return unsettled
	case e.numbers.impossible:
		return commaDecimal
	default:
		return pointDecimal
	}
}

// settleDecimals picks the reading that loading will pick: the column's own, or else that of the other columns.
func (e *evidence) settleDecimals(others convention) {
	if e.numbers.impossible || others == commaDecimal && !e.withComma.impossible {
		e.numbers = e.withComma
	}
}

func (s speller) laidOut(text string) vector.Kind {
	for _, kind := range layoutKinds {
		if layout, given := s.layouts[kind]; given {
			if _, ok := layout.Parse(text, time.UTC); ok {
				return kind
			}
		}
	}
	return vector.Null
}

// elsewhere is a zone that no text names, which shows whether a text names its own.
var elsewhere = time.FixedZone("", 1)

// temporalKind returns the kind of date or time that text is, or vector.Varchar.
func (s speller) temporalKind(text string) vector.Kind {
	if kind := s.laidOut(text); kind != vector.Null {
		return kind
	}
	if _, isDate := plainDate(text); isDate && len(s.layouts) == 0 {
		return vector.Date
	}
	if !strings.ContainsAny(text, "0123456789") || len(text) > 64 || isPlainNumber(text) {
		return vector.Varchar
	}
	if s.detect {
		if parts := yearLast.FindStringSubmatch(text); parts != nil {
			// Loading decides which comes first, or says that it cannot.
			first, second := number(parts[1]), number(parts[2])
			text = isoDate(parts[3], strconv.Itoa(min(first, second)), strconv.Itoa(max(first, second)), parts[4])
		}
		text = respellClock(respellDate(text))
	}
	parsed, isDate := datetime.Parse(text, elsewhere)
	_, offset := parsed.Zone()
	kind, isISO := vector.TimestampNTZ, len(text) >= len(time.DateOnly) && text[4] == '-'
	switch _, isTime := datetime.ParseTime(text); {
	case isTime && !isISO && strings.Contains(text, ":") && !isDate:
		kind = vector.Time
	case !isDate || !isISO:
		return vector.Varchar
	case len(text) == len(time.DateOnly):
		kind = vector.Date
	}
	if _, given := s.layouts[kind]; given {
		return vector.Varchar
	}
	if kind == vector.TimestampNTZ && offset != 1 {
		return vector.TimestampTZ
	}
	return kind
}

func (e *evidence) sqlType() vector.Type {
	only := func(kinds ...vector.Kind) bool {
		var allowed evidence
		for _, kind := range kinds {
			allowed.add(kind)
		}
		return e.kinds != 0 && e.kinds&^allowed.kinds == 0
	}
	switch n := e.numbers; {
	case e.declared != vector.Type{}:
		return e.declared
	case only(vector.Boolean):
		return vector.BooleanType
	case only(vector.Number) && !n.impossible && n.whole+n.scale <= vector.MaxPrecision:
		return vector.NumberType(vector.MaxPrecision, n.scale)
	case only(vector.Number, vector.Float) && !n.impossible && (e.has(vector.Float) || n.scale > 0):
		return vector.FloatType
	case only(vector.Date):
		return vector.DateType
	case only(vector.Time):
		return vector.TimeType
	case only(vector.Date, vector.TimestampNTZ):
		return vector.TimestampNTZType
	case only(vector.Date, vector.TimestampNTZ, vector.TimestampLTZ, vector.TimestampTZ):
		return vector.TimestampTZType
	case only(vector.Object):
		return vector.ObjectType
	case only(vector.Array):
		return vector.ArrayType
	case e.has(vector.Object) || e.has(vector.Array) || e.has(vector.Variant):
		return vector.VariantType
	default:
		return vector.VarcharType
	}
}
