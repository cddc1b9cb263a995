package library

import (
	"sync"

	"github.com/dyntab/dyntab/internal/expr"
)

var families = []func(*expr.Library){
	addStrings, addSplitting, addSimilarity, addRegexps, addHashes, addEncodings,
	addDateParts, addDateArithmetic, addDateConstructors, addContext, addGenerators,
	addVariants, addObjects, addArrays, addTableFunctions, addHyperbolic, addURLs,
	addConditional, addNumeric, addRounding, addBitwise, addConversion, addSketches,
}

var standard = sync.OnceValue(func() *expr.Library {
	lib := expr.NewLibrary()
	for _, add := range families {
		add(lib)
	}
	return lib
})

// Standard returns the built-in functions. The library is shared: clone it before adding to it.
func Standard() *expr.Library { return standard() }
