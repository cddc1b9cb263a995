package display

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/dyntab/dyntab/internal/progress"
)

func TestABarNeedsATotalThatHolds(t *testing.T) {
	task := &progress.Task{Label: "refreshing T", Total: 4000}
	task.Add(1000)
	assert.Equal(t, "█████░░░░░░░░░░░░░░░  25%  1,000 rows read, 2.0 s  refreshing T", describe(task, 2*time.Second))
	task.Add(4000)
	assert.Equal(t, "5,000 rows read, 2.0 s  refreshing T", describe(task, 2*time.Second))
}
