package numberformat

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"
)

// numeral is the number 0.digits times 10^point. Its digits have no zero at either end.
type numeral struct {
	negative bool
	digits   string
	point    int
}

func newNumeral(text string) numeral {
	text, negative := strings.CutPrefix(text, "-")
	whole, fraction, _ := strings.Cut(text, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	return numeral{negative, digits, len(digits) - len(fraction)}.trimmed()
}

func (n numeral) trimmed() numeral {
	if n.digits = strings.TrimRight(n.digits, "0"); n.digits == "" {
		return numeral{}
	}
	return n
}

// rounded keeps a number of leading digits, rounding half away from zero.
func (n numeral) rounded(kept int) numeral {
	switch {
	case kept >= len(n.digits):
		return n
	case kept < 0:
		return numeral{}
	case n.digits[kept] < '5':
		n.digits = n.digits[:kept]
		return n.trimmed()
	}
	head := strings.TrimRight(n.digits[:kept], "9")
	if head == "" {
		return numeral{n.negative, "1", n.point + 1}
	}
	n.digits = head[:len(head)-1] + string(rune(head[len(head)-1]+1))
	return n
}

// split returns the digits on each side of the point, with no zeros on the outside.
func (n numeral) split() (whole, fraction string) {
	switch {
	case n.point <= 0:
		return "", strings.Repeat("0", -n.point) + n.digits
	case n.point >= len(n.digits):
		return n.digits + strings.Repeat("0", n.point-len(n.digits)), ""
	default:
		return n.digits[:n.point], n.digits[n.point:]
	}
}

// Write formats a number that is given as plain decimal text, such as -12.50.
// If it has too many digits for the format, each position shows a #.
func (f *Format) Write(number string) string {
	n := newNumeral(number)
	if f.percent && n.digits != "" {
		n.point += 2
	}
	var body string
	switch {
	case f.minimal != "":
		body = f.writeMinimal(n)
	case f.hex:
		n = n.rounded(n.point)
		body = f.fill(f.hexDigits(n), "")
	case f.exponent > 0:
		n, body = f.writeScientific(n)
	default:
		n = n.rounded(n.point + countPositions(f.fraction))
		body = f.fill(n.split())
	}
	return f.before + f.signed(body, n.negative) + f.after
}

// signed puts the sign and the dollar next to the digits, inside the padding.
func (f *Format) signed(body string, negative bool) string {
	digits := strings.TrimLeft(body, " ")
	padding, sign := body[:len(body)-len(digits)], " "
	switch {
	case f.sign == "" && f.hex:
		sign = ""
	case negative:
		sign = "-"
	case f.sign == "S":
		sign = "+"
	case f.minimal != "" || f.compact:
		sign = ""
	}
	if f.compact {
		padding, digits = "", strings.TrimRight(digits, " ")
	}
	if f.dollar {
		digits = "$" + digits
	}
	if f.signLast {
		return padding + digits + sign
	}
	return padding + sign + digits
}

// fill puts digits into the positions. A 9 is blank where it would be an outer zero.
func (f *Format) fill(whole, fraction string) string {
	room := countPositions(f.whole)
	if whole == "" && room > 0 && !f.blankZero {
		whole = "0"
	}
	overflows := len(whole) > room
	if overflows {
		whole, fraction = strings.Repeat("#", room), strings.Repeat("#", countPositions(f.fraction))
	}
	out := make([]byte, 0, len(f.whole)+1+len(f.fraction))
	blanks, shown := room-len(whole), false
	for _, c := range []byte(f.whole) {
		switch {
		case !isPosition(c):
			out = append(out, blankUnless(shown || c != ',', c))
		case blanks > 0:
			blanks, shown = blanks-1, shown || c == '0'
			out = append(out, blankUnless(shown, '0'))
		default:
			out, whole, shown = append(out, whole[0]), whole[1:], true
		}
	}
	if f.point {
		out = append(out, '.')
	}
	for i, c := range []byte(f.fraction) {
		switch {
		case !isPosition(c):
			out = append(out, c)
		case fraction != "":
			out, fraction = append(out, fraction[0]), fraction[1:]
		default:
			out = append(out, blankUnless(strings.Contains(f.fraction[i:], "0"), '0'))
		}
	}
	return string(out)
}

func blankUnless(shown bool, c byte) byte {
	if shown {
		return c
	}
	return ' '
}

// hexDigits spells a whole number. With no sign in the format, a negative one is in two's complement.
func (f *Format) hexDigits(n numeral) string {
	whole, _ := n.split()
	magnitude, _ := new(big.Int).SetString("0"+whole, 10)
	modulus := new(big.Int).Lsh(big.NewInt(1), uint(4*countPositions(f.whole)))
	if n.negative && f.sign == "" && magnitude.Cmp(modulus) < 0 {
		magnitude.Sub(modulus, magnitude)
	}
	if strings.Contains(f.whole, "x") {
		return magnitude.Text(16)
	}
	return strings.ToUpper(magnitude.Text(16))
}

func (f *Format) writeScientific(n numeral) (numeral, string) {
	room, exponent := countPositions(f.whole), 0
	if n = n.rounded(room + countPositions(f.fraction)); n.digits != "" {
		exponent, n.point = n.point-room, room
	}
	suffix := strconv.Itoa(exponent)
	if f.exponent > 2 {
		suffix = fmt.Sprintf("%+0*d", f.exponent-1, exponent)
	}
	body := f.fill(n.split())
	mantissa := strings.TrimRight(body, " ")
	return n, mantissa + f.letter + suffix + body[len(mantissa):]
}

func (f *Format) writeMinimal(n numeral) string {
	const longestPlain = 64
	suffix := ""
	if f.minimal == "TME" || f.minimal == "TM" && max(n.point, -n.point) > longestPlain {
		if n.digits == "" {
			return "0E0"
		}
		suffix, n.point = f.letter+strconv.Itoa(n.point-1), 1
	}
	whole, fraction := n.split()
	if whole == "" {
		whole = "0"
	}
	return strings.TrimSuffix(whole+"."+fraction, ".") + suffix
}
