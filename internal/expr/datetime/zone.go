package datetime

import (
	"strings"
	"sync"
	"sync/atomic"
	"time"
	_ "time/tzdata" // The host may have no zone database.

	"github.com/dyntab/dyntab/internal/sqlerr"
)

var (
	fixedZones [1 << offsetBits]atomic.Pointer[time.Location]
	namedZones sync.Map
)

// FixedZone returns the zone at an offset from UTC in minutes, of less than 34 hours.
func FixedZone(minutes int) *time.Location {
	slot := &fixedZones[minutes+offsetBias]
	if slot.Load() == nil {
		slot.CompareAndSwap(nil, time.FixedZone("", minutes*60))
	}
	return slot.Load()
}

// LoadZone returns the zone with an IANA name, such as America/Los_Angeles.
func LoadZone(name string) (*time.Location, error) {
	if zone, ok := namedZones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	if strings.EqualFold(name, "UTC") {
		return time.UTC, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" {
		return nil, sqlerr.New(sqlerr.Data, "unknown time zone '%s'", name)
	}
	namedZones.Store(name, zone)
	return zone, nil
}
