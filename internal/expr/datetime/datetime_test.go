package datetime

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/vector"
)

func at(t *testing.T, text string) time.Time {
	t.Helper()
	parsed, err := time.Parse(time.RFC3339Nano, text)
	require.NoError(t, err)
	return parsed
}

func TestAutomaticFormats(t *testing.T) {
	for text, want := range map[string]string{
		"2026-01-31":                      "2026-01-31T00:00:00Z",
		"2026-01-31T12:30:05.123456789Z":  "2026-01-31T12:30:05.123456789Z",
		"2026-01-31 12:30:05 -0800":       "2026-01-31T12:30:05-08:00",
		"2026-01-31 12:30+05:30":          "2026-01-31T12:30:00+05:30",
		"31-jan-2026":                     "2026-01-31T00:00:00Z",
		"1/31/2026 1:05:00 PM":            "2026-01-31T13:05:00Z",
		"Sat, 31 Jan 2026 12:00:00 +0100": "2026-01-31T12:00:00+01:00",
		"Sat Jan 31 12:00:00 +0000 2026":  "2026-01-31T12:00:00Z",
		"86400":                           "1970-01-02T00:00:00Z",
		"1700000000123":                   "2023-11-14T22:13:20.123Z",
	} {
		got, ok := Parse(text, time.UTC)
		require.True(t, ok, text)
		require.Equal(t, want, got.Format(time.RFC3339Nano), text)
	}
	for _, text := range []string{"", "soon", "2024-02-30", "2023-02-29", "2026-13-01", "2026-01-31 24:00", "2026-01-31 10:60", "2026-01-31x"} {
		_, ok := Parse(text, time.UTC)
		require.False(t, ok, text)
	}
}

func TestFormatsWriteAndRead(t *testing.T) {
	moment := at(t, "2026-03-07T15:04:05.123-08:00")
	for format, want := range map[string]string{
		"YYYY-MM-DD HH24:MI:SS.FF3 TZH:TZM":             "2026-03-07 15:04:05.123 -08:00",
		`dy, dd mon yy "at" hh12:mi:ss.ff am tzhtzm`:    "Sat, 07 Mar 26 at 03:04:05.123000000 PM -0800",
		`MMMM DD, YYYY"T"HH24MISS.FF6 "offset" TZH:TZM`: "March 07, 2026T150405.123000 offset -08:00",
	} {
		compiled := CompileFormat(format)
		require.Equal(t, want, string(compiled.Append(nil, moment)))
		read, ok := compiled.Parse(want, time.UTC)
		require.True(t, ok, format)
		require.True(t, moment.Equal(read), format)
	}
}

func TestHeldValuesKeepTimesFarFrom1970(t *testing.T) {
	for _, text := range []string{"0001-01-01T00:00:00.000000001+14:00", "1969-12-31T23:59:59.5-09:30", "9999-12-31T23:59:59.999999999Z"} {
		held := FromTime(vector.TimestampTZ, at(t, text))
		require.Equal(t, text, ToTime(vector.TimestampTZ, held, time.UTC).Format(time.RFC3339Nano))
		require.Equal(t, FromTime(vector.TimestampLTZ, at(t, text)), Instant(held))
		require.Equal(t, text[:10], ToTime(vector.Date, FromTime(vector.Date, at(t, text)), time.UTC).Format(time.DateOnly))
	}
}

func TestAdd(t *testing.T) {
	losAngeles, err := LoadZone("America/Los_Angeles")
	require.NoError(t, err)
	for _, c := range []struct {
		from string
		n    int64
		unit Unit
		want string
	}{
		{"2024-01-31T12:00:00-08:00", 1, Month, "2024-02-29T12:00:00-08:00"},
		{"2024-02-29T12:00:00-08:00", -1, Year, "2023-02-28T12:00:00-08:00"},
		// Clocks went forward on 10 March 2024.
		{"2024-03-09T12:00:00-08:00", 1, Day, "2024-03-10T12:00:00-07:00"},
		{"2024-03-09T12:00:00-08:00", 24, Hour, "2024-03-10T13:00:00-07:00"},
		{"2024-01-01T00:00:00-08:00", -1, Nanosecond, "2023-12-31T23:59:59.999999999-08:00"},
	} {
		got, err := Add(at(t, c.from).In(losAngeles), c.unit, c.n)
		require.NoError(t, err)
		require.Equal(t, c.want, got.Format(time.RFC3339Nano))
	}
	_, err = Add(time.Unix(0, 0), Year, 1<<60)
	require.ErrorContains(t, err, "out of range")
}
