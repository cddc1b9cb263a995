package library

import (
	"iter"
	"slices"
	"strings"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/typed"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/variant"
)

func addSplitting(lib *expr.Library) {
	text, blank := typed.Text, typed.Text.Or(expr.Text(" "))
	lib.Define("SPLIT", typed.Pure2(text, text, typed.Array, func(s, delimiter string) variant.Value {
		return arrayOfText(parts(s, delimiter))
	}))
	lib.Define("STRTOK_TO_ARRAY", typed.Pure2(text, blank, typed.Array, func(s, delimiters string) variant.Value {
		return arrayOfText(tokens(s, delimiters))
	}))
	lib.Define("SPLIT_PART", typed.Pure3(text, text, typed.Int, text, nthPart))
	lib.Define("STRTOK", typed.Func3(text, blank, typed.Int.Or(expr.Int(1)), text, nthToken))
}

// parts yields what lies between the delimiters. An empty delimiter does not split.
func parts(s, delimiter string) iter.Seq[string] {
	if delimiter == "" {
		return slices.Values([]string{s})
	}
	return strings.SplitSeq(s, delimiter)
}

// tokens yields the runs of characters that are none of the delimiters.
func tokens(s, delimiters string) iter.Seq[string] {
	return strings.FieldsFuncSeq(s, func(r rune) bool { return strings.ContainsRune(delimiters, r) })
}

func nthPart(s, delimiter string, n int64) string {
	count := int64(1)
	if delimiter != "" {
		count += int64(strings.Count(s, delimiter))
	}
	switch {
	case n < -count || n > count:
		return ""
	case count == 1:
		return s
	case n < 0:
		n += count + 1
	}
	for ; n > 1; n-- {
		_, s, _ = strings.Cut(s, delimiter)
	}
	part, _, _ := strings.Cut(s, delimiter)
	return part
}

func nthToken(s, delimiters string, n int64) (string, error) {
	if n < 1 {
		return "", sqlerr.New(sqlerr.Data, "invalid token number %d: tokens count from 1", n)
	}
	for token := range tokens(s, delimiters) {
		if n--; n == 0 {
			return token, nil
		}
	}
	return "", typed.ErrNull
}

func arrayOfText(texts iter.Seq[string]) variant.Value {
	var elements []variant.Value
	for text := range texts {
		elements = append(elements, variant.String(text))
	}
	return variant.Array(elements...)
}
