package library

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/typed"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

func addStrings(lib *expr.Library) {
	text, integer := typed.Text, typed.Int
	blank := text.Or(expr.Text(" "))

	lib.Define("CONCAT", bindConcat)
	lib.Define("CONCAT_WS", typed.Variadic(2, text, text, func(args []string) (string, error) {
		return limited(strings.Join(args[1:], args[0]))
	}))
	lib.Define("TRIM", typed.Pure2(text, blank, text, strings.Trim))
	lib.Define("LTRIM", typed.Pure2(text, blank, text, strings.TrimLeft))
	lib.Define("RTRIM", typed.Pure2(text, blank, text, strings.TrimRight))
	lib.Define("REPLACE", typed.Func3(text, text, text.Or(expr.Text("")), text, replace))
	lib.Define("TRANSLATE", typed.Func3(text, text, text, text, translate))
	lib.Define("REPEAT", typed.Func2(text, integer, text, repeat))
	lib.Define("SPACE", typed.Func1(integer, text, func(n int64) (string, error) { return repeat(" ", n) }))
	lib.Define("REVERSE", typed.IfKind(vector.Binary,
		typed.Pure1(typed.Binary, typed.Binary, reverseBytes), typed.Pure1(text, text, reverseCharacters)))
	lib.Define("ASCII", typed.Pure1(text, integer, firstByte))
	lib.Define("UNICODE", typed.Pure1(text, integer, firstCodePoint))
	lib.Define("CHR CHAR", typed.Func1(integer, text, character))
	lib.Define("RTRIMMED_LENGTH", typed.Pure1(text, integer, func(s string) int64 {
		return inCharacters.length(strings.TrimRight(s, " "))
	}))
	addLetterCase(lib)
	addMeasured(lib)
}

// addMeasured adds the functions that take BINARY as well as text.
func addMeasured(lib *expr.Library) {
	type form = typed.Form[string]
	integer := typed.Int
	define := func(names string, declare func(s form, m measure) expr.Binder) {
		lib.Define(names, typed.IfKind(vector.Binary, declare(typed.Binary, inBytes), declare(typed.Text, inCharacters)))
	}
	define("LENGTH LEN CHAR_LENGTH CHARACTER_LENGTH", func(s form, m measure) expr.Binder { return typed.Pure1(s, integer, m.length) })
	define("OCTET_LENGTH", func(s form, _ measure) expr.Binder { return typed.Pure1(s, integer, inBytes.length) })
	define("BIT_LENGTH", func(s form, _ measure) expr.Binder {
		return typed.Pure1(s, integer, func(s string) int64 { return 8 * int64(len(s)) })
	})
	define("LEFT", func(s form, m measure) expr.Binder { return typed.Pure2(s, integer, s, m.left) })
	define("RIGHT", func(s form, m measure) expr.Binder { return typed.Pure2(s, integer, s, m.right) })
	define("SUBSTR SUBSTRING", func(s form, m measure) expr.Binder {
		return typed.Pure3(s, integer, integer.Or(expr.Int(math.MaxInt32)), s, m.substring)
	})
	define("POSITION CHARINDEX LOCATE", func(s form, m measure) expr.Binder {
		return typed.Pure3(s, s, integer.Or(expr.Int(1)), integer, m.position)
	})
	define("INSERT", func(s form, m measure) expr.Binder { return typed.Func4(s, integer, integer, s, s, m.insert) })
	padding := func(s form, m measure) form {
		if m == inBytes {
			return s
		}
		return s.Or(expr.Text(" "))
	}
	define("LPAD", func(s form, m measure) expr.Binder { return typed.Func3(s, integer, padding(s, m), s, m.padLeft) })
	define("RPAD", func(s form, m measure) expr.Binder { return typed.Func3(s, integer, padding(s, m), s, m.padRight) })
	define("CONTAINS", func(s form, _ measure) expr.Binder { return typed.Pure2(s, s, typed.Bool, strings.Contains) })
	define("STARTSWITH", func(s form, _ measure) expr.Binder { return typed.Pure2(s, s, typed.Bool, strings.HasPrefix) })
	define("ENDSWITH", func(s form, _ measure) expr.Binder { return typed.Pure2(s, s, typed.Bool, strings.HasSuffix) })
}

func bindConcat(name string, args []expr.Expr) (expr.Expr, error) {
	if err := expr.CheckArity(name, args, 1, expr.Unbounded); err != nil {
		return nil, err
	}
	return expr.Concat(args...)
}

func replace(s, from, to string) (string, error) {
	if from == "" {
		return s, nil
	}
	if growth := inCharacters.length(to) - inCharacters.length(from); growth > 0 {
		if err := checkLength(inCharacters.length(s) + growth*int64(strings.Count(s, from))); err != nil {
			return "", err
		}
	}
	return strings.ReplaceAll(s, from, to), nil
}

func translate(s, from, to string) (string, error) {
	if inCharacters.length(to) > inCharacters.length(from) {
		return "", sqlerr.New(sqlerr.Data, "the target alphabet '%s' is longer than the source alphabet '%s'", to, from)
	}
	return strings.Map(func(r rune) rune {
		at := strings.IndexRune(from, r)
		if at < 0 {
			return r
		}
		for _, replacement := range to[inCharacters.offset(to, inCharacters.length(from[:at])):] {
			return replacement
		}
		return -1
	}, s), nil
}

func repeat(s string, n int64) (string, error) {
	n = min(max(n, 0), math.MaxInt32)
	if err := checkLength(n * inCharacters.length(s)); err != nil {
		return "", err
	}
	return strings.Repeat(s, int(n)), nil
}

func reverseBytes(s string) string {
	bytes := []byte(s)
	slices.Reverse(bytes)
	return string(bytes)
}

func reverseCharacters(s string) string {
	characters := []rune(s)
	slices.Reverse(characters)
	return string(characters)
}

func firstByte(s string) int64 {
	if s == "" {
		return 0
	}
	return int64(s[0])
}

func firstCodePoint(s string) int64 {
	for _, r := range s {
		return int64(r)
	}
	return 0
}

func character(code int64) (string, error) {
	if code < 0 || code > unicode.MaxRune || !utf8.ValidRune(rune(code)) {
		return "", sqlerr.New(sqlerr.Data, "invalid character code %d", code)
	}
	return string(rune(code)), nil
}
