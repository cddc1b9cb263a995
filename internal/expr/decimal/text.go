package decimal

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/dyntab/dyntab/internal/vector"
)

// The ways in which parsing fails.
var (
	ErrSyntax = errors.New("not a number")
	ErrRange  = errors.New("more than 38 digits")
)

// int64Digits is how many digits always fit an int64.
const int64Digits = 18

// numeral is a number as written: whole.fraction times 10^exponent.
type numeral struct {
	negative        bool
	whole, fraction string
	exponent        int
}

func scan(text string) (n numeral, err error) {
	text = strings.TrimSpace(text)
	if text != "" && (text[0] == '-' || text[0] == '+') {
		n.negative, text = text[0] == '-', text[1:]
	}
	n.whole, text = cutDigits(text)
	if text != "" && text[0] == '.' {
		n.fraction, text = cutDigits(text[1:])
	}
	if text != "" && (text[0] == 'e' || text[0] == 'E') {
		exponent, err := strconv.ParseInt(text[1:], 10, 32)
		if err != nil {
			return n, ErrSyntax
		}
		n.exponent, text = int(exponent), ""
	}
	if text != "" || n.whole == "" && n.fraction == "" {
		return n, ErrSyntax
	}
	return n, nil
}

func cutDigits(text string) (digits, rest string) {
	end := 0
	for end < len(text) && text[end]-'0' <= 9 {
		end++
	}
	return text[:end], text[end:]
}

// digit returns the i-th digit as written, and 0 on either side of those.
func (n *numeral) digit(i int) int64 {
	switch {
	case i < 0 || i >= len(n.whole)+len(n.fraction):
		return 0
	case i < len(n.whole):
		return int64(n.whole[i] - '0')
	default:
		return int64(n.fraction[i-len(n.whole)] - '0')
	}
}

// at returns the numeral rounded to a scale.
func (n *numeral) at(scale int) (vector.Int128, error) {
	kept := len(n.whole) + n.exponent + scale
	var short int64
	for i := range min(kept, int64Digits) {
		short = short*10 + n.digit(i)
	}
	x := vector.Widen(short)
	for i := int64Digits; i < min(kept, len(n.whole)+len(n.fraction)+vector.MaxPrecision+1); i++ {
		if !x.FitsDigits(vector.MaxPrecision - 1) {
			return x, ErrRange
		}
		x, _ = x.Mul(vector.Widen(10))
		x, _ = x.Add(vector.Widen(n.digit(i)))
	}
	if n.digit(kept) >= 5 {
		if x, _ = x.Add(vector.Widen(1)); !x.FitsDigits(vector.MaxPrecision) {
			return x, ErrRange
		}
	}
	if n.negative {
		x = x.Neg()
	}
	return x, nil
}

// ParseAt reads a number such as -12.5 or 1e3, with any blanks around it, and rounds it to a scale.
func ParseAt(text string, scale int) (vector.Int128, error) {
	n, err := scan(text)
	if err != nil {
		return vector.Int128{}, err
	}
	return n.at(scale)
}

// Parse reads a number exactly, at the scale that it is written with.
func Parse(text string) (x vector.Int128, scale int, err error) {
	n, err := scan(text)
	if err != nil {
		return x, 0, err
	}
	if scale = max(len(n.fraction)-n.exponent, 0); scale >= vector.MaxPrecision {
		return x, 0, ErrRange
	}
	x, err = n.at(scale)
	return x, scale, err
}

// Digits returns the number of decimal digits of x, which is 1 for zero.
func Digits(x vector.Int128) int {
	digits := 1
	for digits < vector.MaxPrecision && !x.FitsDigits(digits) {
		digits++
	}
	return digits
}

// Append appends x with exactly scale fraction digits.
func Append(dst []byte, x vector.Int128, scale int) []byte {
	if x.High < 0 {
		dst, x = append(dst, '-'), x.Neg()
	}
	start := len(dst)
	if x.High == 0 {
		dst = strconv.AppendUint(dst, x.Low, 10)
	} else {
		dst = append(dst, x.String()...)
	}
	if scale == 0 {
		return dst
	}
	for len(dst)-start <= scale {
		dst = slices.Insert(dst, start, '0')
	}
	return slices.Insert(dst, len(dst)-scale, '.')
}

// String returns what Append appends.
func String(x vector.Int128, scale int) string { return string(Append(nil, x, scale)) }
