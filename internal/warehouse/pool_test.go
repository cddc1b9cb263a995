package warehouse

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
)

func isAdmitted(w *Worker) bool {
	select {
	case <-w.admitted:
		return true
	default:
		return false
	}
}

func TestWorkIsAdmittedInOrderUpToTheSize(t *testing.T) {
	size := 1
	pools := NewPools(func(string) int { return size })
	a, b, c, d := pools.Queue("W"), pools.Queue("W"), pools.Queue("W"), pools.Queue("W")
	require.True(t, isAdmitted(a) && !isAdmitted(b) && isAdmitted(pools.Queue("OTHER")))
	b.Leave()
	require.False(t, isAdmitted(c), "giving up a place in the queue frees no worker")
	a.Leave()
	require.True(t, isAdmitted(c) && !isAdmitted(d))
	size = 2
	pools.Resized()
	require.True(t, isAdmitted(d))
}

func TestAParentTakesThePlaceOfItsLastChild(t *testing.T) {
	pools := NewPools(func(string) int { return 1 })
	parent := pools.Queue("W")
	ctx, err := parent.Await(t.Context())
	require.NoError(t, err)
	child, reclaim := pools.Queue("W"), Lend(ctx)
	stranger := pools.Queue("W")
	require.True(t, isAdmitted(child))
	reclaim()
	child.Leave()
	require.False(t, isAdmitted(stranger))
	parent.Leave()
	require.True(t, isAdmitted(stranger))
}

func TestWorkResumesAheadOfTheQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pools := NewPools(func(string) int { return 1 })
		ctx, err := pools.Queue("W").Await(context.Background())
		require.NoError(t, err)
		second, third := pools.Queue("W"), pools.Queue("W")
		resume, resumed := Yield(ctx), false
		go func() { resume(); resumed = true }()
		synctest.Wait()
		require.True(t, isAdmitted(second) && !resumed)
		second.Leave()
		synctest.Wait()
		require.True(t, resumed && !isAdmitted(third))
	})
}

func TestWorkers(t *testing.T) {
	require.Equal(t, 8, Workers(nil))
	require.Equal(t, 256, Workers(map[string]string{Size: "2X-Large"}))
	require.Equal(t, 3, Workers(map[string]string{Size: "LARGE", Concurrency: "3"}))
}
