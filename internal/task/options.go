package task

import (
	"strconv"

	"github.com/dyntab/dyntab/internal/catalog"
)

// The options that are read, as a task's Properties name them.
const (
	ScheduleOption  = "SCHEDULE"
	Warehouse       = "WAREHOUSE"
	ManagedSize     = "USER_TASK_MANAGED_INITIAL_WAREHOUSE_SIZE"
	Config          = "CONFIG"
	OverlapPolicy   = "OVERLAP_POLICY"
	TimeoutMillis   = "USER_TASK_TIMEOUT_MS"
	FailureLimit    = "SUSPEND_TASK_AFTER_NUM_FAILURES"
	RetryAttempts   = "TASK_AUTO_RETRY_ATTEMPTS"
	TriggerInterval = "USER_TASK_MINIMUM_TRIGGER_INTERVAL_IN_SECONDS"
)

// The values of OverlapPolicy.
const (
	NoOverlap    = "NO_OVERLAP"
	ChildOverlap = "ALLOW_CHILD_OVERLAP"
	AllOverlap   = "ALLOW_ALL_OVERLAP"
)

// LongestTimeoutMillis is also what a timeout of 0 means.
const LongestTimeoutMillis = 7 * 24 * 60 * 60 * 1000

var defaults = map[string]int{TimeoutMillis: 60 * 60 * 1000, FailureLimit: 10, RetryAttempts: 0, TriggerInterval: 30}

// number returns an option from the first of some tasks that sets it.
func number(option string, tasks ...*catalog.Object) int {
	for _, task := range tasks {
		if n, err := strconv.Atoi(task.Properties[option]); err == nil {
			return n
		}
	}
	return defaults[option]
}
