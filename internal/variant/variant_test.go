package variant

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

func parse(t *testing.T, text string) Value {
	t.Helper()
	v, err := Parse(text)
	require.NoError(t, err, text)
	return v
}

func TestSpellingsOfOneValueHaveOneForm(t *testing.T) {
	for spelling, canonical := range map[string]string{
		` { b : 1.50, 'a' : [ TRUE , Null ], } `:   `{"a":[true,null],"b":1.5}`,
		`[1,,2,]`:                                  `[1,undefined,2,undefined]`,
		`[+1, 01, .5, 1., -0.0, -0.010]`:           `[1,1,0.5,1,0,-0.01]`,
		`"\u00e9\ud83d\ude00\n\/\u0001"`:           `"é😀\n/\u0001"`,
		`-9999999999999999999999999999999999999.9`: `-9999999999999999999999999999999999999.9`,
		`[1e2, -0e0, nan, -inf]`:                   `[1.000000000000000e+02,0.000000000000000e+00,NaN,-Infinity]`,
		`0.30000000000000004e0`:                    `3.0000000000000004e-01`,
		`{"a":undefined,"":{},"b":[]}`:             `{"":{},"b":[]}`,
	} {
		assert.Equal(t, canonical, parse(t, spelling).JSON())
		assert.Equal(t, parse(t, canonical), parse(t, spelling))
	}
	assert.Equal(t, EmptyArray, Array())
	assert.Equal(t, EmptyObject, parse(t, "{ }"))
	assert.Equal(t, Absent, parse(t, " \n"))
}

func TestBadJSONNamesTheCause(t *testing.T) {
	for text, want := range map[string]string{
		`{"a":1`:        "the text ends where a comma or } should be, at position 7",
		`[1 2]`:         "found '2]' where a comma or ] should be",
		`{"a":1,"a":2}`: "duplicate field key 'a'",
		`"abc`:          "not closed",
		`"abc\`:         "not closed",
		`"\u12"`:        "four hex digits",
		`hello`:         "where a value should be",
		`0x1p2`:         "where a value should be",
		`1 2`:           "the end of the document",
		`1e999`:         "out of range",
		`{,}`:           "where a key should be",
	} {
		_, err := Parse(text)
		require.ErrorIs(t, err, sqlerr.Data, text)
		assert.ErrorContains(t, err, want)
	}
	_, err := Parse(strings.Repeat("[", MaxDepth+1))
	assert.ErrorIs(t, err, sqlerr.Limit)
}

func TestLastDuplicateWinsWhenAllowed(t *testing.T) {
	v, err := (&Parser{AllowDuplicates: true}).Parse(`{"a":1,"b":2,"a":3}`)
	require.NoError(t, err)
	assert.JSONEq(t, `{"a":3,"b":2}`, v.JSON())
}

func randomDocument(random *rand.Rand, depth int) any {
	switch choice := random.IntN(4 + 2*min(depth, 1)); choice {
	case 0:
		return random.Int64() >> random.IntN(64) * int64(1-2*random.IntN(2))
	case 1:
		return strings.Repeat("é\"", random.IntN(1<<random.IntN(16)))
	case 2:
		return random.IntN(2) == 0
	case 3:
		return nil
	case 4:
		array := make([]any, random.IntN(6))
		for i := range array {
			array[i] = randomDocument(random, depth-1)
		}
		return array
	default:
		object := map[string]any{}
		for range random.IntN(6) {
			object[fmt.Sprint("k", random.IntN(20))] = randomDocument(random, depth-1)
		}
		return object
	}
}

func TestPrintersAgreeWithEncodingJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		document := randomDocument(random, 4)
		compact, err := json.Marshal(document)
		require.NoError(t, err)
		indented, err := json.MarshalIndent(document, "", "  ")
		require.NoError(t, err)
		v := parse(t, string(indented))
		require.Equal(t, string(compact), v.JSON())
		require.Equal(t, string(indented), v.Indented())
	}
}

func TestPaths(t *testing.T) {
	document := parse(t, `{"a":{"b c":[10,,{"it's":null}]}}`)
	for text, want := range map[string]Value{
		``: document, `a."b c"[0]`: Int(10), `a['b c'][1]`: Absent, `a["b c"][2]['it''s']`: Null,
		`A`: Absent, `a[0]`: Absent, `a."b c"[3]`: Absent, `a."b c".x`: Absent,
	} {
		path, err := ParsePath(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, document.At(path), text)

		var printed []byte
		for _, step := range path {
			printed = step.AppendTo(printed)
		}
		again, err := ParsePath(string(printed))
		require.NoError(t, err)
		assert.Equal(t, path, again)
	}
	for _, text := range []string{"a..b", "a[", "a[x]", `"a`, "a[-1]", "a[0]b"} {
		_, err := ParsePath(text)
		assert.ErrorContains(t, err, "invalid extraction path", text)
	}
	assert.Zero(t, testing.AllocsPerRun(10, func() { document.Field("a").Field("b c").Index(2) }))
}

func TestKeysOrderAsSQLDoes(t *testing.T) {
	ascending := strings.Fields(`false true -inf -1e40 -10 -1.25 -1.2 -1e-9 0 0.001 1 1.05 15e-1 9007199254740992
		9007199254740993 1e300 inf nan "" "\u0000" "a" "ab" {} {"a":1} {"a":1,"b":0} {"a":2} {"b":0} [] [1] [1,0] [2] ["a"] null`)
	for i, low := range ascending {
		for _, high := range ascending[i+1:] {
			assert.Equal(t, -1, Compare(parse(t, low), parse(t, high)), "%s < %s", low, high)
		}
	}
	assert.Zero(t, Compare(parse(t, `[100, {"a": 0.1}]`), parse(t, `[1e2, {"a": 1e-1}]`)))
}

func TestTypedValuesSurvive(t *testing.T) {
	const noon = 12 * 3600 * 1e9
	for want, value := range map[string]vector.Value{
		`"1969-12-31"`:                    vector.IntValue(vector.DateType, -1),
		`"12:00:00"`:                      vector.IntValue(vector.TimeType, noon),
		`"1969-12-31 12:00:00.000"`:       vector.IntValue(vector.TimestampNTZType, -noon),
		`"1970-01-01 12:00:00.000 Z"`:     vector.IntValue(vector.TimestampLTZType, noon),
		`"1969-12-31 13:30:00.000 +0130"`: vector.IntValue(vector.TimestampTZType, -noon*4096+2048+90),
		`"00FF"`:                          {Type: vector.BinaryType, Str: "\x00\xff"},
		`-1.28`:                           vector.IntValue(vector.NumberType(38, 2), -128),
		`Infinity`:                        vector.FloatValue(math.Inf(1)),
	} {
		assert.Equal(t, want, FromValue(value).JSON())
		assert.Equal(t, value, FromValue(value).Scalar())
	}
}
