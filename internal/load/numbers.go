package load

import (
	"context"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

var (
	withPoint = regexp.MustCompile(`^(\d*|[1-9]\d{0,2}([, '’]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?([eE][-+]?\d+)?$`)
	withComma = regexp.MustCompile(`^(\d*|[1-9]\d{0,2}([. '’]\d{3})+)(,\d+)?([eE][-+]?\d+)?$`)

	fromPoint = strings.NewReplacer(",", "", " ", "", "'", "", "’", "")
	fromComma = strings.NewReplacer(",", ".", ".", "", " ", "", "'", "", "’", "")
)

func isNumeric(kind vector.Kind) bool { return kind == vector.Number || kind == vector.Float }

// numberRespeller returns the function that drops the thousands separators of the
// file's i-th target, and puts its signs and decimal points where SQL has them.
func (f *File) numberRespeller(ctx context.Context, i int) func(string) (string, error) {
	surveyed := f.survey(ctx, i, isNumeric, decimalShownBy)
	given := map[string]convention{".": pointDecimal, ",": commaDecimal}[f.format.decimalSeparator]
	t := f.columns[f.targets[i]].Type
	return func(text string) (string, error) {
		if given != commaDecimal && isPlainNumber(text) {
			return text, nil
		}
		sign, digits := cutSign(text)
		asPoint, asComma := withPoint.MatchString(digits), withComma.MatchString(digits)
		if !asPoint && !asComma {
			return text, nil // The cast says what is wrong with it.
		}
		decimal := given
		if decimal == unsettled && strings.ContainsAny(digits, ".,") {
			decimal = surveyed()
		}
		switch {
		case decimal == commaDecimal && asComma, decimal == unsettled && !asPoint:
			return sign + fromComma.Replace(digits), nil
		case decimal == pointDecimal && asPoint, decimal == unsettled && (!asComma || f.favoursPoint(digits, t)):
			return sign + fromPoint.Replace(digits), nil
		case decimal == unsettled:
			return "", sqlerr.New(sqlerr.Data, "the number is ambiguous: its separator may mark thousands or decimals; set DECIMAL_SEPARATOR = '.' or ','")
		default:
			return "", sqlerr.New(sqlerr.Data, "the number's decimal separator is not that of the other numbers, or of DECIMAL_SEPARATOR")
		}
	}
}

// favoursPoint reports whether digits such as 1.234 or 1,234 are read with a decimal point when no
// other number tells. Semicolons hint at decimal commas, and a whole number has no decimals.
func (f *File) favoursPoint(digits string, t vector.Type) bool {
	if !strings.ContainsAny(digits, ".,") {
		return true
	}
	isWhole := t.Kind == vector.Number && t.Scale == 0
	return f.format.fieldDelimiter != ";" && isWhole == strings.Contains(digits, ",")
}

// isPlainNumber reports whether text is digits with at most a sign and a point that cannot mark thousands.
func isPlainNumber(text string) bool {
	text = strings.TrimPrefix(text, "-")
	point := -1
	for i := range len(text) {
		if text[i] == '.' && point < 0 {
			point = i
		} else if text[i] < '0' || text[i] > '9' {
			return false
		}
	}
	return point < 1 || point > 3 || len(text)-point != 4 || text[0] == '0'
}

// cutSign takes the sign from before, after or, as brackets, around a number. It also folds
// typographic forms, such as no-break spaces and full-width digits.
func cutSign(text string) (sign, digits string) {
	digits = strings.ReplaceAll(norm.NFKC.String(strings.TrimSpace(text)), "−", "-")
	for _, negative := range [][2]string{{"-", ""}, {"", "-"}, {"(", ")"}} {
		inner, opens := strings.CutPrefix(digits, negative[0])
		if inner, closes := strings.CutSuffix(inner, negative[1]); opens && closes {
			return "-", inner
		}
	}
	return "", strings.TrimPrefix(digits, "+")
}

func decimalShownBy(text string) convention {
	if !strings.ContainsAny(text, ".,") {
		return unsettled
	}
	_, digits := cutSign(text)
	switch asPoint, asComma := withPoint.MatchString(digits), withComma.MatchString(digits); {
	case asPoint == asComma:
		return unsettled
	case asPoint:
		return pointDecimal
	default:
		return commaDecimal
	}
}
