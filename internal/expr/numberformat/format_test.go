package numberformat

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWrite(t *testing.T) {
	for _, c := range [][3]string{
		{"$99.0", "-12.391", "-$12.4"},
		{"$99.0", "0.01", "  $0.0"},
		{"$99.0", "3987", " $##.#"},
		{"B9,999.0", "0.10", "      .1"},
		{"B9,999.0", "3987", " 3,987.0"},
		{"9,999.00", "999.995", " 1,000.00"},
		{"999.99", "1.5", "   1.5 "},
		{"999.99MI", "-123.45", "123.45-"},
		{"S000", "7", "+007"},
		{"0.0", "-0.04", " 0.0"},
		{"FM$999,999.00", "1234.5", "$1,234.50"},
		{"FM000-0000", "5551234", "555-1234"},
		{`"#"FM990.0%`, "0.256", "#25.6%"},
		{"0XXX", "3987", "0F93"},
		{"0XXX", "-12.391", "FFF4"},
		{"S0XXX", "-12.391", "-000C"},
		{"9.00EEEE", "99999", " 1.00E+05"},
		{"TME", "-12.391", "-1.2391E1"},
		{"TME", "0", "0E0"},
		{"TM9", "0.10", "0.1"},
	} {
		format, err := Compile(c[0])
		require.NoError(t, err)
		require.Equal(t, c[2], format.Write(c[1]), "%s as %s", c[1], c[0])
	}
}

func TestRead(t *testing.T) {
	for _, c := range [][3]string{
		{"$9,999.99", "-$1,234.5", "-12345e-1"},
		{"999.99MI", " 12.25- ", "-1225e-2"},
		{"XXX", "ae5", "2789e0"},
		{"99%", "25%", "25e-2"},
		{"9.9EE", "1.5E3", "15e2"},
		{"999", "1,2", ""},
		{"999", "1234", ""},
		{"999", "1.5", ""},
		{"999", "$1", ""},
		{"999", "--1", ""},
		{"999", "", ""},
	} {
		format, err := Compile(c[0])
		require.NoError(t, err)
		got, ok := format.Read(c[1])
		require.Equal(t, c[2], got, "%s as %s", c[1], c[0])
		require.Equal(t, c[2] != "", ok)
	}
}

func TestBadModels(t *testing.T) {
	for _, model := range []string{"", "YYYY", "9.9.9", `9"open`, "XX.X", "S9S", "TM99"} {
		_, err := Compile(model)
		require.ErrorContains(t, err, "invalid number format", model)
	}
}
