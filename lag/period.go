package lag

import "time"

// MinPeriod is the lowest rung of the ladder, and the last that is a whole number of microseconds.
const MinPeriod = 48 * time.Second >> 10

// Periods returns the time between the refreshes of each table, or 0 for a
// table that is suspended, disabled, or DOWNSTREAM with no scheduled consumer.
func (g Graph) Periods() []time.Duration {
	// latency[i] is the time from a tick until table i has refreshed.
	latency := make([]time.Duration, len(g))
	for i, table := range g {
		for _, upstream := range table.Upstreams {
			latency[i] = max(latency[i], latency[upstream])
		}
		latency[i] += table.Duration
	}
	periods, suspensions := make([]time.Duration, len(g)), g.Suspensions()
	for i := len(g) - 1; i >= 0; i-- {
		if g[i].timed() && suspensions[i].Active() {
			periods[i] = shorter(periods[i], periodFor(g[i].Target.Duration, latency[i]))
		}
		for _, upstream := range g[i].Upstreams {
			periods[upstream] = shorter(periods[upstream], periods[i])
		}
	}
	return periods
}

// periodFor returns the longest period that meets a target, with a tenth of it
// to spare, even if a refresh takes twice as long as expected. If none does,
// the table refreshes almost back to back, and the ticks in between are skipped.
func periodFor(target, latency time.Duration) time.Duration {
	usable := target - target/10
	room := min(usable, max(usable-2*latency, latency/4))
	period := MinPeriod
	for period <= room/2 {
		period *= 2
	}
	return period
}

// shorter returns the shorter of two periods, where 0 means never.
func shorter(a, b time.Duration) time.Duration {
	if a == 0 || b == 0 {
		return a + b
	}
	return min(a, b)
}

// Tick returns the last tick of a period that is not after t.
func Tick(t time.Time, period time.Duration) time.Time {
	micros, length := t.UnixMicro(), period.Microseconds()
	return time.UnixMicro(micros - (micros%length+length)%length).UTC()
}

// NextTick returns the first tick of a period after t.
func NextTick(t time.Time, period time.Duration) time.Time { return Tick(t, period).Add(period) }

// Duration returns what to expect of a table's next refresh, given what was expected
// of the last and what that took. It rises at once and falls slowly, since too low a guess misses the target.
func Duration(expected, took time.Duration) time.Duration { return max(took, expected-expected/8) }
