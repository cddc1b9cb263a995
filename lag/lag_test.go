package lag

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/dyntab/dyntab/internal/catalog"
)

func timed(name string, target time.Duration, upstreams ...int) Table {
	return Table{Name: name, Target: catalog.Lag{Duration: target}, Upstreams: upstreams}
}

func downstream(name string, upstreams ...int) Table {
	return Table{Name: name, Target: catalog.Lag{Downstream: true}, Upstreams: upstreams}
}

func seconds(all ...time.Duration) []time.Duration {
	for i := range all {
		all[i] *= time.Second
	}
	return all
}

func TestPeriodIsTheLongestOnTheLadderThatFits(t *testing.T) {
	for target, period := range map[time.Duration]time.Duration{
		100 * time.Millisecond: 46875 * time.Microsecond,
		time.Second:            750 * time.Millisecond,
		time.Minute:            48 * time.Second,
		100 * time.Second:      48 * time.Second, // 96 would leave no room for jitter.
		5 * time.Minute:        192 * time.Second,
		10 * time.Minute:       384 * time.Second,
		time.Hour:              3072 * time.Second,
		24 * time.Hour:         49152 * time.Second,
	} {
		assert.Equal(t, []time.Duration{period}, Graph{timed("A", target)}.Periods(), target)
	}
}

func TestSlowUpstreamShortensThePeriodsOfBoth(t *testing.T) {
	g := Graph{timed("A", time.Minute), timed("B", time.Minute, 0), timed("C", time.Minute)}
	g[0].Duration, g[1].Duration = 2*time.Second, 2*time.Second
	assert.Equal(t, seconds(24, 24, 48), g.Periods())
}

func TestTableThatCannotMeetItsTargetRefreshesAlmostBackToBack(t *testing.T) {
	g := Graph{timed("A", time.Minute)}
	g[0].Duration = 50 * time.Second
	assert.Equal(t, seconds(12), g.Periods())
}

func TestDownstreamFollowsItsFreshestActiveConsumer(t *testing.T) {
	g := Graph{downstream("A"), downstream("B", 0), timed("C", time.Hour, 1), timed("D", time.Minute, 0), downstream("E", 0), {Name: "DISABLED"}}
	assert.Equal(t, seconds(48, 3072, 3072, 48, 0, 0), g.Periods())
	g[3].Suspension.Reason = catalog.SuspendedByUser
	assert.Equal(t, seconds(3072, 3072, 3072, 0, 0, 0), g.Periods())
}

func TestSuspensionSpreadsDownstreamWithItsReason(t *testing.T) {
	g := Graph{timed("A", time.Minute), downstream("B", 0), timed("C", time.Minute, 1), timed("D", time.Minute, 2), timed("E", time.Minute, 3)}
	g[1].Suspension.Reason, g[3].Suspension.Reason = catalog.SuspendedByErrors, catalog.SuspendedByUser
	var codes []string
	for _, suspension := range g.Suspensions() {
		codes = append(codes, suspension.Code())
	}
	assert.Equal(t, []string{"", "SUSPENDED_DUE_TO_ERRORS", "UPSTREAM_SUSPENDED_DUE_TO_ERRORS", "USER_SUSPENDED", "UPSTREAM_USER_SUSPENDED"}, codes)
	assert.Equal(t, seconds(48, 0, 0, 0, 0), g.Periods())
}

func TestCheckBlamesOnlyTablesOnTheOffendingPath(t *testing.T) {
	g := Graph{timed("A", time.Hour), downstream("B", 0), downstream("C", 1), timed("D", time.Minute, 2), timed("E", time.Hour, 1)}
	for position := range 4 {
		assert.ErrorContains(t, g.Check(position), "D (1 minute) must be at least that of A (1 hour)")
	}
	assert.NoError(t, g.Check(4))
}

func TestTicksBefore1970RoundDownToo(t *testing.T) {
	assert.EqualValues(t, -48, Tick(time.Unix(-1, 0), 48*time.Second).Unix())
	assert.EqualValues(t, 96, NextTick(time.Unix(48, 0), 48*time.Second).Unix())
}

func TestMeterWeighsLagByTime(t *testing.T) {
	var m Meter
	m.Add(0, 10*time.Second, 20*time.Second, 2)
	m.Add(10*time.Second, 30*time.Second, 20*time.Second, 1)
	assert.Equal(t, []time.Duration{12500 * time.Millisecond, 30 * time.Second, 10 * time.Second}, []time.Duration{m.Mean(), m.Max, m.Above})
	assert.InDelta(t, 0.75, m.Within(), 1e-9)
}
