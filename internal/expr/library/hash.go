package library

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/binary"
	"encoding/hex"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/typed"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/variant"
	"github.com/dyntab/dyntab/internal/vector"
)

func addHashes(lib *expr.Library) {
	type form = typed.Form[string]
	bits := typed.Int.Or(expr.Int(256))
	for _, output := range []struct {
		md5, sha1, sha2 string
		form            form
		spell           func([]byte) string
	}{
		{"MD5 MD5_HEX", "SHA1 SHA1_HEX", "SHA2 SHA2_HEX", typed.Text, hex.EncodeToString},
		{"MD5_BINARY", "SHA1_BINARY", "SHA2_BINARY", typed.Binary, func(sum []byte) string { return string(sum) }},
	} {
		lib.Define(output.md5, onBytes(func(bytes form) expr.Binder {
			return typed.Pure1(bytes, output.form, func(s string) string { sum := md5.Sum([]byte(s)); return output.spell(sum[:]) })
		}))
		lib.Define(output.sha1, onBytes(func(bytes form) expr.Binder {
			return typed.Pure1(bytes, output.form, func(s string) string { sum := sha1.Sum([]byte(s)); return output.spell(sum[:]) })
		}))
		lib.Define(output.sha2, onBytes(func(bytes form) expr.Binder {
			return typed.Func2(bytes, bits, output.form, func(s string, bits int64) (string, error) {
				sum, err := sha2([]byte(s), bits)
				return output.spell(sum), err
			})
		}))
	}
	for name, offset := range map[string]int{"MD5_NUMBER_UPPER64": 0, "MD5_NUMBER_LOWER64": 8} {
		// The digits go through text because the number is unsigned.
		lib.Define(name, thenCast(typed.Pure1(typed.Text, typed.Text, func(s string) string {
			sum := md5.Sum([]byte(s))
			return strconv.FormatUint(binary.BigEndian.Uint64(sum[offset:]), 10)
		}), vector.IntegerType))
	}
	lib.Define("HASH", func(name string, args []expr.Expr) (expr.Expr, error) {
		if err := expr.CheckArity(name, args, 1, expr.Unbounded); err != nil {
			return nil, err
		}
		return &expr.CallExpr{Name: name, Args: args, Type: vector.NumberType(19, 0), Total: true, Build: expr.Body(hashRows).Build}, nil
	})
}

func sha2(data []byte, bits int64) ([]byte, error) {
	switch bits {
	case 224:
		sum := sha256.Sum224(data)
		return sum[:], nil
	case 256:
		sum := sha256.Sum256(data)
		return sum[:], nil
	case 384:
		sum := sha512.Sum384(data)
		return sum[:], nil
	case 512:
		sum := sha512.Sum512(data)
		return sum[:], nil
	default:
		return nil, sqlerr.New(sqlerr.Data, "invalid digest size %d: expected 224, 256, 384 or 512", bits)
	}
}

// hashRows hashes the values' keys as VARIANT, so that equal numbers of different types hash alike.
func hashRows(args []*vector.Vector, rows int) (*vector.Vector, error) {
	out := vector.New(vector.NumberType(19, 0), rows)
	var key []byte
	for i := range rows {
		key = key[:0]
		for _, arg := range args {
			key = variant.FromVector(arg, i).AppendKey(key)
		}
		out.Ints[i] = int64(xxh3.Hash(key))
	}
	return out, nil
}
