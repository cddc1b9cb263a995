package task

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// In 2026 Los Angeles goes from UTC-8 to UTC-7 at 02:00 on 8 March, and back at 02:00 on 1 November.
func TestScheduleTimes(t *testing.T) {
	const layout = "2006-01-02 15:04"
	for _, c := range []struct {
		name, schedule string
		// times are in UTC: that of resuming, and then those of the runs.
		times []string
	}{
		{"interval", "90 M", []string{"2026-01-01 00:07", "2026-01-01 01:37", "2026-01-01 03:07"}},
		{"steps", "using cron */20 9-10 * * * UTC", []string{"2026-01-01 10:20", "2026-01-01 10:40", "2026-01-02 09:00"}},
		{"last day", "USING CRON 0 0 L * * UTC", []string{"2026-01-31 00:00", "2026-02-28 00:00", "2026-03-31 00:00"}},
		{"last Friday", "USING CRON 0 0 * * 5L UTC", []string{"2026-01-01 00:00", "2026-01-30 00:00", "2026-02-27 00:00"}},
		{"either day", "USING CRON 0 0 6 JAN SUN UTC", []string{"2026-01-01 00:00", "2026-01-04 00:00", "2026-01-06 00:00", "2026-01-11 00:00"}},
		{"leap day", "USING CRON 0 0 29 2 * Europe/Oslo", []string{"2096-03-01 00:00", "2104-02-28 23:00"}},
		{"half-hour offset", "USING CRON 0 * * * * Asia/Kolkata", []string{"2026-01-01 00:00", "2026-01-01 00:30", "2026-01-01 01:30"}},
		{"wall time is kept", "USING CRON 0 6 * * * America/Los_Angeles", []string{"2026-03-07 00:00", "2026-03-07 14:00", "2026-03-08 13:00"}},
		{"a time that is jumped over", "USING CRON 30 2 * * * America/Los_Angeles", []string{"2026-03-07 00:00", "2026-03-07 10:30", "2026-03-09 09:30"}},
		{"the moment of the change", "USING CRON 0 3 * * * America/Los_Angeles", []string{"2026-03-07 12:00", "2026-03-08 10:00", "2026-03-09 10:00"}},
		{"a time that comes twice", "USING CRON 0 1 * * * America/Los_Angeles", []string{"2026-11-01 00:00", "2026-11-01 08:00", "2026-11-01 09:00", "2026-11-02 09:00"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			schedule, err := ParseSchedule(c.schedule)
			require.NoError(t, err)
			resumed, err := time.Parse(layout, c.times[0])
			require.NoError(t, err)
			at := resumed
			for _, want := range c.times[1:] {
				at = schedule.Next(resumed, at)
				assert.Equal(t, want, at.Format(layout))
			}
		})
	}
}

func TestBadSchedulesAreRefused(t *testing.T) {
	for _, text := range []string{
		"", "0 minutes", "-1 minute", "USING CRON", "USING CRON 60 * * * * UTC", "USING CRON */0 * * * * UTC", "USING CRON * * * * 9L UTC",
		"USING CRON 0 0 0 * * * UTC", "USING CRON TZ=UTC * * * * UTC", "USING CRON @daily * * * * UTC",
	} {
		_, err := ParseSchedule(text)
		assert.Error(t, err, text)
	}
}
