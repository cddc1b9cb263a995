package numberformat

import (
	"strings"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

// Format is a compiled format model: literal text around one number.
type Format struct {
	before, after string
	// whole and fraction are the positions on each side of the point: 0, 9, X, x, and literal text.
	whole, fraction string
	point           bool
	// sign is "", "S" or "MI". It follows the number if signLast is set.
	sign     string
	signLast bool
	// exponent is the number of Es, and letter is their case.
	exponent int
	letter   string
	// minimal is "", or the text-minimal element: TM, TM9 or TME.
	minimal string

	dollar, percent, blankZero, compact, hex bool
}

// Compile compiles a format model.
func Compile(model string) (*Format, error) {
	f := &Format{}
	for rest := model; rest != ""; {
		size := f.element(rest)
		if size == 0 {
			return nil, sqlerr.New(sqlerr.Data, "invalid number format '%s': unexpected '%s'", model, rest)
		}
		rest = rest[size:]
	}
	if !f.started() || f.hex && (f.point || f.exponent > 0) {
		return nil, sqlerr.New(sqlerr.Data, "invalid number format '%s'", model)
	}
	return f, nil
}

func (f *Format) started() bool { return f.whole != "" || f.point || f.minimal != "" }

// element takes in the element that text starts with, and returns its length, or 0 if it has no place here.
func (f *Format) element(text string) int {
	upper := strings.ToUpper(text)
	switch first := upper[0]; {
	case first == '"':
		quoted, _, closed := strings.Cut(text[1:], `"`)
		if !closed || strings.ContainsAny(quoted, positions) && f.started() && strings.ContainsAny(text[len(quoted)+2:], positions) {
			return 0
		}
		f.literal(quoted)
		return len(quoted) + 2
	case strings.HasPrefix(upper, "FM"):
		f.compact = true
		return 2
	case strings.HasPrefix(upper, "MI") && f.sign == "":
		f.sign, f.signLast = "MI", f.started()
		return 2
	case strings.HasPrefix(upper, "TM") && !f.started():
		if f.minimal = "TM"; strings.HasPrefix(upper, "TM9") || strings.HasPrefix(upper, "TME") {
			f.minimal = upper[:3]
		}
		f.letter = "E"
		return len(f.minimal)
	case strings.HasPrefix(upper, "EE") && f.started() && f.exponent == 0:
		f.exponent, f.letter = len(upper)-len(strings.TrimLeft(upper, "E")), text[:1]
		return f.exponent
	case first == 'S' && f.sign == "":
		f.sign, f.signLast = "S", f.started()
	case first == '$' && !f.started():
		f.dollar = true
	case first == 'B':
		f.blankZero = true
	case first == '%':
		f.percent = true
		f.literal("%")
	case strings.IndexByte("-/:;()=_ $", first) >= 0:
		f.literal(strings.Trim(text[:1], "_"))
	case f.minimal != "" || f.exponent > 0:
		return 0
	case (first == '.' || first == 'D') && !f.point:
		f.position("")
		f.point = true
	case first == ',' || first == 'G':
		f.position(",")
	case first == '0' || first == '9' || first == 'X':
		f.hex = f.hex || first == 'X'
		f.position(text[:1])
	default:
		return 0
	}
	return 1
}

// positions are the characters that stand for a digit.
const positions = "09Xx"

func (f *Format) literal(text string) {
	if f.started() {
		f.after += text
	} else {
		f.before += text
	}
}

// position adds to the number, which takes in any literal text since its last position.
func (f *Format) position(text string) {
	if f.point {
		f.fraction += f.after + text
	} else {
		f.whole += f.after + text
	}
	f.after = ""
}

func isPosition(c byte) bool { return strings.IndexByte(positions, c) >= 0 }

func countPositions(pattern string) int {
	count := 0
	for i := range len(pattern) {
		if isPosition(pattern[i]) {
			count++
		}
	}
	return count
}
