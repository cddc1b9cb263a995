package clock

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

func TestManualClockNeverGoesBack(t *testing.T) {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	manual := NewManual(start)
	manual.AdvanceTo(start.Add(time.Hour))
	manual.AdvanceTo(start)
	assert.Equal(t, start.Add(time.Hour), manual.Now())
}

func TestDurationsAreSpelledInTheirLongestUnit(t *testing.T) {
	for text, want := range map[string]string{
		"60 minutes": "1 hour", " 90 SECONDS ": "90 seconds", "1 hour, 30 min": "90 minutes", "48h": "2 days", "100 ms": "100 milliseconds",
	} {
		parsed, err := ParseDuration(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, FormatDuration(parsed), text)
	}
}

func TestBadDurations(t *testing.T) {
	for _, text := range []string{"", "10", "minutes", "-1 minute", "1.5 hours", "1 month", "1 hour,"} {
		_, err := ParseDuration(text)
		assert.ErrorIs(t, err, sqlerr.Invalid, text)
	}
	_, err := ParseDuration("106752 days")
	assert.ErrorIs(t, err, sqlerr.Limit)
}
