package datetime

import (
	"time"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

const (
	// NanosPerDay is the length of a day on a wall clock.
	NanosPerDay   = secondsPerDay * 1e9
	secondsPerDay = 24 * 60 * 60

	// A TIMESTAMP_TZ keeps its offset, in minutes and biased, in its low bits.
	offsetBits = 12
	offsetBias = 1 << (offsetBits - 1)

	// MaxDays is how far from 1970 a date may lie: about 270,000 years.
	MaxDays = 100_000_000
)

// IsTemporal reports whether kind is a date, a time or a timestamp.
func IsTemporal(kind vector.Kind) bool { return kind >= vector.Date && kind <= vector.TimestampTZ }

// FullType returns the type of a temporal kind that keeps every nanosecond.
func FullType(kind vector.Kind) vector.Type {
	if kind == vector.Date {
		return vector.DateType
	}
	return vector.Type{Kind: kind, Scale: 9}
}

// ToTime returns a held value as a time: a TIMESTAMP_LTZ in the given zone, a
// TIMESTAMP_TZ at its own offset, and the rest in UTC. A TIME falls on 1970-01-01.
func ToTime(kind vector.Kind, held vector.Int128, zone *time.Location) time.Time {
	switch kind {
	case vector.Date:
		return time.Unix(held.Int64()*secondsPerDay, 0).UTC()
	case vector.TimestampLTZ:
		return fromNanos(held).In(zone)
	case vector.TimestampTZ:
		return fromNanos(Instant(held)).In(FixedZone(int(held.Low%(1<<offsetBits)) - offsetBias))
	default:
		return fromNanos(held).UTC()
	}
}

// FromTime returns the held value of the given kind for t. The kinds with no
// zone take t's wall clock.
func FromTime(kind vector.Kind, t time.Time) vector.Int128 {
	_, offset := t.Zone()
	wall, nanos := t.Unix()+int64(offset), int64(t.Nanosecond())
	switch kind {
	case vector.Date:
		return vector.Widen(FloorDiv(wall, secondsPerDay))
	case vector.Time:
		return vector.Widen((wall-FloorDiv(wall, secondsPerDay)*secondsPerDay)*1e9 + nanos)
	case vector.TimestampLTZ:
		return toNanos(t.Unix(), nanos)
	case vector.TimestampTZ:
		held, _ := toNanos(t.Unix(), nanos).Mul(vector.Widen(1 << offsetBits))
		held.Low |= uint64(offset/60 + offsetBias)
		return held
	default:
		return toNanos(wall, nanos)
	}
}

// Instant returns the nanoseconds since 1970-01-01 UTC of a held TIMESTAMP_TZ.
func Instant(held vector.Int128) vector.Int128 {
	return vector.Int128{High: held.High >> offsetBits, Low: held.Low>>offsetBits | uint64(held.High)<<(64-offsetBits)}
}

// CheckRange returns an error if t lies more than MaxDays from 1970.
func CheckRange(t time.Time) error {
	if seconds := t.Unix(); seconds < -MaxDays*secondsPerDay || seconds > MaxDays*secondsPerDay {
		return sqlerr.New(sqlerr.Data, "year %d is out of range", t.Year())
	}
	return nil
}

// InZone returns the time in zone whose wall clock reads as t's does.
func InZone(t time.Time, zone *time.Location) time.Time {
	if t.Location() == zone {
		return t
	}
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	return time.Date(year, month, day, hour, minute, second, t.Nanosecond(), zone)
}

// FloorDiv returns a/b rounded down, for a positive b.
func FloorDiv(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}

func fromNanos(nanos vector.Int128) time.Time {
	if nanos.IsInt64() {
		return time.Unix(0, nanos.Int64())
	}
	seconds, rest := nanos.QuoRem(vector.Widen(1e9))
	return time.Unix(seconds.Int64(), rest.Int64())
}

func toNanos(seconds, nanos int64) vector.Int128 {
	whole, _ := vector.Widen(seconds).Mul(vector.Widen(1e9))
	sum, _ := whole.Add(vector.Widen(nanos))
	return sum
}
