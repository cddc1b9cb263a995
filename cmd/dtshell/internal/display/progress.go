package display

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"

	"github.com/dyntab/dyntab/internal/progress"
)

const (
	// progressDelay keeps the bar away from statements that answer at once.
	progressDelay    = 300 * time.Millisecond
	progressInterval = 100 * time.Millisecond
	barWidth         = 20
	eraseLine        = "\r\x1b[K"
)

// ShowProgress shows a terminal how far the work on the returned context has come.
// Nothing else may use the screen before stop, which erases the bar.
func (s *Screen) ShowProgress(ctx context.Context) (watched context.Context, stop func()) {
	if !s.IsTerminal() {
		return ctx, func() {}
	}
	ctx, meter := progress.Watch(ctx)
	start, stopped := time.Now(), make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		drawn := false
		for wait := progressDelay; ; wait = progressInterval {
			select {
			case <-stopped:
				if drawn {
					fmt.Fprint(s.terminal, eraseLine)
				}
				return
			case <-time.After(wait):
			}
			if task := meter.Task(); task != nil {
				drawn = true
				room := s.width() - len("^C ") // The echo of Ctrl-C must not wrap, or the bar would stay behind.
				fmt.Fprint(s.terminal, eraseLine, runewidth.Truncate(describe(task, time.Since(start)), room, ellipsis))
			}
		}
	})
	return ctx, func() {
		close(stopped)
		drawing.Wait()
	}
}

// describe draws a bar only while the task has a total that it keeps to.
func describe(task *progress.Task, elapsed time.Duration) string {
	done := task.Done()
	amount := humanize.Comma(done) + " rows read"
	if task.Unit == progress.Bytes {
		amount = humanize.IBytes(uint64(done)) + " read"
	}
	line := fmt.Sprintf("%s, %.1f s  %s", amount, elapsed.Seconds(), visible(task.Label))
	if task.Total <= 0 || done > task.Total {
		return line
	}
	filled := int(done * barWidth / task.Total)
	return fmt.Sprintf("%s%s %3d%%  %s", strings.Repeat("█", filled), strings.Repeat("░", barWidth-filled), done*100/task.Total, line)
}
