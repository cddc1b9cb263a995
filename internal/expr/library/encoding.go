package library

import (
	"encoding/base64"
	"encoding/hex"
	"strings"
	"unicode/utf8"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/typed"
	"github.com/dyntab/dyntab/internal/sqlerr"
)

func addEncodings(lib *expr.Library) {
	type form = typed.Form[string]
	text := typed.Text
	alphabet := typed.Parsed(text.Or(expr.Text("")), base64Alphabet)

	lib.Define("HEX_ENCODE", onBytes(func(bytes form) expr.Binder {
		return typed.Func2(bytes, typed.Bool.Or(expr.True), text, encodeHex)
	}))
	lib.Define("BASE64_ENCODE", onBytes(func(bytes form) expr.Binder {
		return typed.Func3(bytes, typed.Int.Or(expr.Int(0)), alphabet, text, encodeBase64)
	}))
	for _, output := range []struct {
		suffix string
		form   form
		check  func(string, error) (string, error)
	}{
		{"STRING", text, validText},
		{"BINARY", typed.Binary, func(bytes string, err error) (string, error) { return bytes, err }},
	} {
		fromHex := func(s string) (string, error) { return output.check(decodeHex(s)) }
		fromBase64 := func(s string, e *base64.Encoding) (string, error) { return output.check(decodeBase64(s, e)) }
		lib.Define("HEX_DECODE_"+output.suffix, typed.Func1(text, output.form, fromHex))
		lib.Define("BASE64_DECODE_"+output.suffix, typed.Func2(text, alphabet, output.form, fromBase64))
		lib.Define("TRY_HEX_DECODE_"+output.suffix, total(typed.Func1(text, output.form, func(s string) (string, error) {
			return nullOnError(fromHex(s))
		})))
		lib.Define("TRY_BASE64_DECODE_"+output.suffix, typed.Func2(text, alphabet, output.form, func(s string, e *base64.Encoding) (string, error) {
			return nullOnError(fromBase64(s, e))
		}))
	}
}

func validText(bytes string, err error) (string, error) {
	if err == nil && !utf8.ValidString(bytes) {
		return "", sqlerr.New(sqlerr.Data, "the decoded bytes %X are not valid UTF-8", inBytes.left(bytes, 40))
	}
	return bytes, err
}

func encodeHex(s string, upperCase bool) (string, error) {
	digits := hex.EncodeToString([]byte(s))
	if upperCase {
		digits = strings.ToUpper(digits)
	}
	return limited(digits)
}

func decodeHex(s string) (string, error) {
	bytes, err := hex.DecodeString(s)
	if err != nil {
		return "", sqlerr.New(sqlerr.Data, "'%s' is not a legal hex-encoded string", inCharacters.left(s, 80))
	}
	return string(bytes), nil
}

// base64Alphabet returns the encoding in which the given characters stand for the first of +, / and =.
func base64Alphabet(given string) (*base64.Encoding, error) {
	const usual, digits = "+/=", "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	last := given + usual[min(len(given), len(usual)):]
	for i, r := range last {
		if i >= len(usual) || r <= ' ' || r >= utf8.RuneSelf || strings.ContainsRune(digits+last[:i], r) {
			return nil, sqlerr.New(sqlerr.Data, "invalid Base64 alphabet '%s': expected up to three distinct ASCII symbols", given)
		}
	}
	return base64.NewEncoding(digits + last[:2]).WithPadding(rune(last[2])), nil
}

func encodeBase64(s string, lineLength int64, encoding *base64.Encoding) (string, error) {
	if lineLength < 0 {
		return "", sqlerr.New(sqlerr.Data, "invalid line length %d", lineLength)
	}
	encoded := encoding.EncodeToString([]byte(s))
	var lines strings.Builder
	for lineLength > 0 && int64(len(encoded)) > lineLength {
		lines.WriteString(encoded[:lineLength])
		lines.WriteByte('\n')
		encoded = encoded[lineLength:]
	}
	return limited(lines.String() + encoded)
}

func decodeBase64(s string, encoding *base64.Encoding) (string, error) {
	bytes, err := encoding.DecodeString(s)
	if err != nil {
		bytes, err = encoding.WithPadding(base64.NoPadding).DecodeString(s)
	}
	if err != nil {
		return "", sqlerr.New(sqlerr.Data, "'%s' is not a legal Base64-encoded string", inCharacters.left(s, 80))
	}
	return string(bytes), nil
}
