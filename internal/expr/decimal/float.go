package decimal

import (
	"math"
	"strconv"

	"github.com/dyntab/dyntab/internal/vector"
)

const (
	// A float64 holds exactly every integer up to exactInteger, and every power of ten up to exactPower.
	exactInteger = 1 << 53
	exactPower   = 22
)

// ToFloat returns the float nearest to x.
func ToFloat(x vector.Int128, scale int) float64 {
	if n := x.Int64(); x.IsInt64() && (scale == 0 || scale <= exactPower && -exactInteger <= n && n <= exactInteger) {
		return float64(n) / math.Pow10(scale)
	}
	f, _ := strconv.ParseFloat(String(x, scale), 64)
	return f
}

// FromFloat returns f rounded to a scale, and whether that fits. NaN and the infinities do not.
func FromFloat(f float64, scale int) (vector.Int128, bool) {
	if scaled := f * math.Pow10(scale); scale <= exactPower && math.Abs(scaled) < exactInteger {
		return vector.Widen(int64(math.Round(scaled))), true
	}
	digits := -1 // 0.1 stays 0.1 at any scale, but a whole number keeps every digit.
	if f == math.Trunc(f) {
		digits = 0
	}
	x, err := ParseAt(strconv.FormatFloat(f, 'f', digits, 64), scale)
	return x, err == nil
}
