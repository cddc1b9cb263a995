package library

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/typed"
)

// wordBreaks are the characters after which INITCAP starts a word by default.
const wordBreaks = " \t\n\r\f\v!?@\"^#$&~_,.:;+-*%/|\\[](){}<>"

func addLetterCase(lib *expr.Library) {
	text := typed.Text
	lib.Define("UPPER UCASE", typed.Pure1(text, text, changeCase(strings.ToUpper, cases.Upper)))
	lib.Define("LOWER LCASE", typed.Pure1(text, text, changeCase(strings.ToLower, cases.Lower)))
	lib.Define("INITCAP", typed.Pure2(text, text.Or(expr.Text(wordBreaks)), text, capitalize))
}

// changeCase follows Unicode's full mapping, in which ß becomes SS. Package strings maps letter for letter.
func changeCase(ascii func(string) string, full func(language.Tag, ...cases.Option) cases.Caser) func(string) string {
	return func(s string) string {
		for i := range len(s) {
			if s[i] >= utf8.RuneSelf {
				return full(language.Und).String(s) // A Caser has state, so workers cannot share one.
			}
		}
		return ascii(s)
	}
}

func capitalize(s, breaks string) string {
	startsWord := true
	return strings.Map(func(r rune) rune {
		change := unicode.ToLower
		if startsWord {
			change = unicode.ToUpper
		}
		startsWord = strings.ContainsRune(breaks, r)
		return change(r)
	}, s)
}
