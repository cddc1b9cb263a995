package matrix

import (
	"fmt"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

// Column is one of the matrix's two columns of verdicts: the value of SUPPORT_MATRIX.
type Column uint8

// The columns.
const (
	Dyntab Column = iota
	Snowflake
)

// Request is the REFRESH_MODE that a definition asks for.
type Request uint8

// The requests.
const (
	RequestAuto Request = iota
	RequestIncremental
	RequestFull
)

// Decision is the refresh mode of a dynamic table.
type Decision struct {
	// Mode is Incremental or Full.
	Mode Verdict
	// Reason is empty for an incremental table.
	Reason string
}

// Decide chooses the refresh mode of a query with the given uses. It fails with
// sqlerr.Unsupported, naming the first construct at fault, if one is refused or
// if the request is for an incremental refresh that one rules out.
func Decide(uses []Use, column Column, request Request) (Decision, error) {
	worst, cause, why := Incremental, Use{}, ""
	for _, use := range uses {
		if verdict, reason := table[use.Construct].judge(column, request); verdict > worst {
			worst, cause, why = verdict, use, reason
		}
	}
	switch {
	case worst == Unsupported:
		return Decision{}, sqlerr.At(cause.Position, sqlerr.Unsupported,
			"%s is not supported in a dynamic table, with incremental or full refresh: %s", cause.describe(), why)
	case request == RequestFull:
		return Decision{Mode: Full, Reason: "REFRESH_MODE = FULL was requested"}, nil
	case worst == Incremental:
		return Decision{Mode: Incremental}, nil
	}
	reason := fmt.Sprintf("%s is not supported for incremental refresh: %s", cause.describe(), why)
	if request == RequestIncremental {
		return Decision{}, sqlerr.At(cause.Position, sqlerr.Unsupported, "%s; use REFRESH_MODE = FULL or AUTO", reason)
	}
	return Decision{Mode: Full, Reason: reason}, nil
}

// judge returns the verdict that applies, and why. It is dyntab that runs the
// refresh, so Snowflake's column can make a verdict worse but never better.
func (r row) judge(column Column, request Request) (Verdict, string) {
	theirs := r.snowflake
	if r.onRequest && request != RequestIncremental {
		theirs = Full
	}
	if column == Snowflake && theirs > r.dyntab {
		return theirs, r.snowflakeReason + " (SUPPORT_MATRIX = 'SNOWFLAKE')"
	}
	return r.dyntab, r.reason
}

func (u Use) describe() string {
	if u.Detail == "" || u.Detail == u.Construct.String() {
		return u.Construct.String()
	}
	return fmt.Sprintf("%s (%s)", u.Construct, u.Detail)
}
