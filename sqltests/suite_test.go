package sqltests_test

import (
	"testing"

	"github.com/dyntab/dyntab/sqltests"
)

func TestSuites(t *testing.T) { sqltests.Run(t, "testdata", sqltests.Options{}) }
