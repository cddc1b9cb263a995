package progress

import (
	"context"
	"io"
	"sync/atomic"
)

// Unit is what a task counts.
type Unit uint8

// The units.
const (
	Rows Unit = iota
	Bytes
)

// Task is one piece of work. It is safe for concurrent use.
type Task struct {
	Label string
	Unit  Unit
	// Total is how much there is to do, or 0 if that is not known.
	Total int64

	done atomic.Int64
}

// Meter shows the task that was started last.
type Meter struct{ latest atomic.Pointer[Task] }

type meterKey struct{}

// Watch returns a context whose tasks show on the meter.
func Watch(ctx context.Context) (context.Context, *Meter) {
	meter := &Meter{}
	return context.WithValue(ctx, meterKey{}, meter), meter
}

// Task returns the latest task, or nil.
func (m *Meter) Task() *Task { return m.latest.Load() }

// Start begins a task, or returns nil if nobody is watching.
func Start(ctx context.Context, label string, unit Unit, total int64) *Task {
	meter, watched := ctx.Value(meterKey{}).(*Meter)
	if !watched {
		return nil
	}
	task := &Task{Label: label, Unit: unit, Total: total}
	meter.latest.Store(task)
	return task
}

// Add counts work that has been done.
func (t *Task) Add(amount int) {
	if t != nil {
		t.done.Add(int64(amount))
	}
}

// Done returns the count so far.
func (t *Task) Done() int64 { return t.done.Load() }

// Reader returns a reader that counts the bytes which it gets from r.
func (t *Task) Reader(r io.Reader) io.Reader { return countingReader{r, t} }

type countingReader struct {
	from io.Reader
	task *Task
}

func (c countingReader) Read(buffer []byte) (int, error) {
	n, err := c.from.Read(buffer)
	c.task.Add(n)
	return n, err
}
