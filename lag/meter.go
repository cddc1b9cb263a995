package lag

import "time"

// Meter sums up a table's lag over time. The zero Meter has measured nothing.
type Meter struct {
	// Max is the highest lag, and Above the time for which it was above the target.
	Max, Above time.Duration
	measured   time.Duration
	// area is the integral of the lag, in square seconds.
	area float64
}

// Add measures a number of like stretches, in each of which the lag rose with the clock
// from one value to another. A target of 0 is never exceeded.
func (m *Meter) Add(from, to, target time.Duration, times int64) {
	if times == 0 {
		return
	}
	length := (to - from) * time.Duration(times)
	m.Max, m.measured, m.area = max(m.Max, to), m.measured+length, m.area+length.Seconds()*(from.Seconds()+to.Seconds())/2
	if target > 0 && to > target {
		m.Above += (to - max(from, target)) * time.Duration(times)
	}
}

// Mean returns the lag that a reader at a random moment would expect, to the millisecond.
func (m *Meter) Mean() time.Duration {
	if m.measured == 0 {
		return m.Max
	}
	return time.Duration(m.area / m.measured.Seconds() * float64(time.Second)).Round(time.Millisecond)
}

// Within returns the share of the time for which the lag was within the target.
func (m *Meter) Within() float64 {
	if m.measured == 0 {
		return 1
	}
	return 1 - m.Above.Seconds()/m.measured.Seconds()
}
