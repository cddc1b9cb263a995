package agenda

import (
	"context"
	"fmt"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/clock"
)

// every is due at each multiple of a period, and notes the second of the minute when it runs.
type every struct {
	period time.Duration
	runs   *[]string
}

func (e every) Next(after time.Time) time.Time { return after.Truncate(e.period).Add(e.period) }

func (e every) Run(_ context.Context, after, now time.Time) error {
	if !e.Next(after).After(now) {
		*e.runs = append(*e.runs, fmt.Sprint(e.period, "@", now.Second()))
	}
	return nil
}

func (every) Wait() {}

var wanted = []string{"2s@2", "3s@3", "2s@4", "2s@6", "3s@6"}

func TestAdvanceStopsAtEachDueTimeInOrder(t *testing.T) {
	var runs []string
	manual := clock.NewManual(time.Unix(0, 0))
	require.NoError(t, New(every{2 * time.Second, &runs}, every{3 * time.Second, &runs}).Advance(t.Context(), manual, 7*time.Second))
	assert.Equal(t, wanted, runs)
	assert.EqualValues(t, 7, manual.Now().Unix())
}

func TestRealClockRunsTheSameAndStopsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var runs []string
		a := New(every{2 * time.Second, &runs}, every{3 * time.Second, &runs})
		ctx, stop := context.WithCancel(t.Context())
		a.Start(ctx, slog.Default())
		for range 7 {
			time.Sleep(time.Second)
			a.Changed()
		}
		stop()
		a.Wait()
		assert.Equal(t, wanted, runs)
	})
}
