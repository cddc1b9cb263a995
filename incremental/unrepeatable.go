package incremental

import (
	"errors"
	"fmt"

	"github.com/dyntab/dyntab/internal/udf"
)

// ErrUnrepeatable says that a step took back a row which its state never had. Only an initial step can mend that.
//
// A row that goes is taken back by computing it again, so a handler must repeat its result to
// the last bit. Honest ones may not: BLAS and pandas round according to the rest of the batch.
var ErrUnrepeatable = errors.New("an IMMUTABLE function gave another result for the same arguments")

// checkRetractions returns ErrUnrepeatable if that is so, and else outcome, the error of the step's operators.
// It costs a seek for each entry taken back, which a step that ran no handler is spared.
func (x *execution) checkRetractions(handlers *udf.Profile, outcome error) error {
	if x.Initial || x.Env.Running().Err() != nil || len(handlers.Methods()) == 0 {
		return outcome
	}
	if x.groupOverdrawn.Load() {
		return ErrUnrepeatable
	}
	for id, a := range x.arrangements {
		if outcome == nil {
			outcome = a.Seal()
		}
		// An operator may have failed on the very entry, so those that were sealed by then are still read.
		overdrawn, err := a.Overdrawn()
		if overdrawn {
			return ErrUnrepeatable
		}
		if err != nil && outcome == nil {
			outcome = fmt.Errorf("checking arrangement %d: %w", id, err)
		}
	}
	return outcome
}
