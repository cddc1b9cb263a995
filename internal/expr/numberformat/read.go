package numberformat

import (
	"math/big"
	"strconv"
	"strings"
)

// Read returns the number that text spells in the format, as a numeral such as -12.5e0.
// Group separators and the dollar may be left out, but no digit may lack a position.
func (f *Format) Read(text string) (number string, ok bool) {
	text, hasBefore := strings.CutPrefix(strings.TrimSpace(text), strings.TrimSpace(f.before))
	text, hasAfter := strings.CutSuffix(text, strings.TrimSpace(f.after))
	sign, text := f.cutSign(strings.TrimSpace(text))
	if f.dollar {
		text = strings.TrimPrefix(text, "$")
	}
	exponent := 0
	if at := strings.IndexAny(text, "eE"); at >= 0 && (f.exponent > 0 || f.minimal == "TM" || f.minimal == "TME") {
		var err error
		if exponent, err = strconv.Atoi(text[at+1:]); err != nil {
			return "", false
		}
		text = text[:at]
	}
	if f.percent {
		exponent -= 2
	}
	whole, fraction, hasPoint := strings.Cut(text, ".")
	whole, fraction = withoutLiterals(whole, f.whole), withoutLiterals(fraction, f.fraction)
	fits := len(whole) <= countPositions(f.whole) && len(fraction) <= countPositions(f.fraction) && (f.point || !hasPoint)
	base := 10
	if f.hex {
		base = 16
	}
	digits, valid := new(big.Int).SetString(whole+fraction, base)
	if !hasBefore || !hasAfter || !valid || strings.ContainsAny(whole+fraction, "+-") || !fits && f.minimal == "" {
		return "", false
	}
	return sign + digits.String() + "e" + strconv.Itoa(exponent-len(fraction)), true
}

func (f *Format) cutSign(text string) (sign, rest string) {
	cut := strings.CutPrefix
	if f.signLast {
		cut = strings.CutSuffix
	}
	for _, sign := range []string{"-", "+"} {
		if rest, found := cut(text, sign); found {
			return sign, strings.TrimSpace(rest)
		}
	}
	return "", text
}

// withoutLiterals drops from text the characters that the pattern has between its positions.
func withoutLiterals(text, pattern string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(pattern, r) && !strings.ContainsRune(positions, r) {
			return -1
		}
		return r
	}, text)
}
