package borrowed

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/vector"
)

// The expected values are those of MySQL's manual, or of mathematics. Floats are compared to six places.
var examples = []struct {
	name string
	args []any
	want string
}{
	{"SIN", []any{1}, "0.841471"},
	{"SIN", []any{nil}, "NULL"},
	{"SIN", []any{"one"}, "error: 'one' is not recognized"},
	{"COS", []any{1}, "0.540302"},
	{"TAN", []any{1}, "1.557408"},
	{"COT", []any{12}, "-1.572673"},
	{"COT", []any{0}, "error: out of range"},
	{"ASIN", []any{"0.2"}, "0.201358"},
	{"ASIN", []any{2}, "error: ASIN(2"},
	{"ACOS", []any{0}, "1.570796"},
	{"ATAN", []any{2}, "1.107149"},
	{"ATAN2", []any{-2, 2}, "-0.785398"},
	{"DEGREES", []any{1}, "57.295780"},
	{"RADIANS", []any{90}, "1.570796"},
	{"LOG2", []any{65536}, "16.000000"},
	{"LOG10", []any{100}, "2.000000"},
	{"LOG10", []any{0}, "error: out of range"},

	{"CRC32", []any{"MySQL"}, "3259397556"},
	{"SHA", []any{"abc"}, "a9993e364706816aba3e25717850c26c9cd0d89d"},
	{"SHA", []any{[]byte("abc")}, "a9993e364706816aba3e25717850c26c9cd0d89d"},
	{"HEX", []any{"aé"}, "61C3A9"},
	{"HEX", []any{255}, "FF"},
	{"HEX", []any{-1}, "FFFFFFFFFFFFFFFF"},
	{"HEX", []any{[]byte{0xff, 0}}, "FF00"},
	{"UNHEX", []any{"4d79"}, "4D79"},
	{"UNHEX", []any{"GG"}, "NULL"},
	{"TO_BASE64", []any{"abc"}, "YWJj"},
	{"TO_BASE64", []any{[]byte{0xff}}, "/w=="},
	{"FROM_BASE64", []any{"YWJj"}, "616263"},
	{"BIN", []any{12}, "1100"},
	{"BIN", []any{-256}, strings.Repeat("1", 56) + "00000000"},
	{"OCT", []any{12}, "14"},
	{"CONV", []any{"6E", 18, 8}, "172"},
	{"CONV", []any{-17, 10, -18}, "-H"},
	{"BIT_COUNT", []any{29}, "4"},
	{"BIT_COUNT", []any{-1}, "64"},
	{"IS_UUID", []any{"6ccd780c-baba-1026-9564-5b8c656024db"}, "true"},
	{"IS_UUID", []any{"6ccd780c"}, "false"},
	{"UUID_TO_BIN", []any{"6ccd780c-baba-1026-9564-5b8c656024db"}, "6CCD780CBABA102695645B8C656024DB"},
	{"BIN_TO_UUID", []any{[]byte("0123456789abcdef")}, "30313233-3435-3637-3839-616263646566"},

	{"INET_ATON", []any{"192.0.2.1"}, "3221225985"},
	{"INET_ATON", []any{"none"}, "NULL"},
	{"INET_NTOA", []any{167773449}, "10.0.5.9"},
	{"INET_NTOA", []any{3221225985}, "192.0.2.1"},
	{"INET6_ATON", []any{"2001:db8::1"}, "20010DB8000000000000000000000001"},
	{"INET6_NTOA", []any{[]byte{0x20, 1, 0xd, 0xb8, 15: 1}}, "2001:db8::1"},
	{"IS_IPV4", []any{"192.0.2.1"}, "true"},
	{"IS_IPV4", []any{"192.0.2.256"}, "false"},
	{"IS_IPV6", []any{"2001:db8::1"}, "true"},
	{"IS_IPV6", []any{"192.0.2.1"}, "false"},
	{"IS_IPV4_COMPAT", []any{[]byte{12: 192, 0, 2, 1}}, "true"},
	{"IS_IPV4_MAPPED", []any{[]byte{10: 255, 255, 192, 0, 2, 1}}, "true"},

	{"INSTR", []any{"éfoobar", "bar"}, "5"},
	{"INSTR", []any{"foobar", "BAR"}, "0"},
	{"MID", []any{"éabcd", 2, 3}, "abc"},
	{"MID", []any{"abcdé", -2}, "dé"},
	{"SUBSTRING_INDEX", []any{"a.b.c", ".", 2}, "a.b"},
	{"SUBSTRING_INDEX", []any{"a.b.c", ".", -2}, "b.c"},
	{"SUBSTRING_INDEX", []any{"abc", "", 1}, ""},
	{"STRCMP", []any{"text", "text2"}, "-1"},
	{"STRCMP", []any{"a", "A"}, "1"},
	{"FIND_IN_SET", []any{"b", "a,B,b,d"}, "3"},
	{"ELT", []any{2, nil, "Bb"}, "Bb"},
	{"ELT", []any{3, "Aa", "Bb"}, "NULL"},
	{"MAKE_SET", []any{7, "a", nil, "c"}, "a,c"},
	{"ORD", []any{"é"}, "50089"},
	{"QUOTE", []any{"Don't!"}, `'Don\'t!'`},

	{"DATE_FORMAT", []any{"2009-10-04 22:23:00", "%W %M %Y %H:%i:%s"}, "Sunday October 2009 22:23:00"},
	{"DATE_FORMAT", []any{"1900-10-04 22:23:00", "%D %y %a %d %m %b %j"}, "4th 00 Thu 04 10 Oct 277"},
	{"DATE_FORMAT", []any{"2025-12-31 23:59:59.9999999", "%Y %f"}, "2025 999999"},
	{"TIME_FORMAT", []any{"19:30:10", "%h:%i %p"}, "07:30 PM"},
	{"STR_TO_DATE", []any{"May 1, 2013", "%M %d,%Y"}, "2013-05-01 00:00:00"},
	{"STR_TO_DATE", []any{"01/05/2013 09:30:17", "%d/%m/%Y %H:%i:%s"}, "2013-05-01 09:30:17"},
	{"STR_TO_DATE", []any{"31/02/2013", "%d/%m/%Y"}, "NULL"},
	{"STR_TO_DATE", []any{"2024-02-29", "%Y-%m-%d"}, "2024-02-29 00:00:00"},
	{"STR_TO_DATE", []any{"1/5/13 12:05 AM", "%e/%c/%y %h:%i %p"}, "2013-05-01 00:05:00"},
	{"STR_TO_DATE", []any{"1/5/13 1:05 PM", "%e/%c/%y %l:%i %p"}, "2013-05-01 13:05:00"},
	{"STR_TO_DATE", []any{"never", "%Y"}, "NULL"},
	{"STR_TO_DATE", []any{"10:30", "%H:%i"}, "error: TO_TIME"},
	{"TO_DAYS", []any{"2007-10-07"}, "733321"},
	{"FROM_DAYS", []any{730669}, "2000-07-03"},
	{"WEEKDAY", []any{"2008-02-03"}, "6"},
	{"YEARWEEK", []any{"1987-01-01"}, "198652"},
	{"YEARWEEK", []any{"2021-01-03", 3}, "202053"},
	{"MICROSECOND", []any{"2019-12-31 23:59:59.000010"}, "10"},
}

func TestExamples(t *testing.T) {
	tested := map[string]bool{}
	for _, example := range examples {
		tested[example.name] = true
		got, err := call(example.name, example.args)
		if message, fails := strings.CutPrefix(example.want, "error: "); fails {
			assert.ErrorContains(t, err, message, "%s%v", example.name, example.args)
		} else if assert.NoError(t, err, "%s%v", example.name, example.args) {
			assert.Equal(t, example.want, got, "%s%v", example.name, example.args)
		}
	}
	for _, s := range allowed {
		assert.True(t, tested[s.name], "%s has no example", s.name)
	}
}

func TestFunctionsOffTheListAreUnknown(t *testing.T) {
	for _, name := range []string{"LOAD_FILE", "SLEEP", "GET_LOCK"} {
		_, err := call(name, []any{"x"})
		require.ErrorContains(t, err, "unknown function")
	}
}

func call(name string, values []any) (string, error) {
	args := make([]expr.Expr, len(values))
	for i, value := range values {
		switch value := value.(type) {
		case int:
			args[i] = expr.Int(int64(value))
		case string:
			args[i] = expr.Text(value)
		case []byte:
			args[i] = expr.Constant(vector.Value{Type: bytes, Str: string(value)})
		default:
			args[i] = expr.Null(vector.NullType)
		}
	}
	e, err := Library().Call(name, args...)
	if err != nil {
		return "", err
	}
	result, err := expr.Evaluate(e, nil)
	switch {
	case err != nil || result.Null:
		return "NULL", err
	case result.Type == float:
		return fmt.Sprintf("%.6f", result.Float), nil
	default:
		return expr.Display(result, time.UTC), nil
	}
}
