package plan

import (
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/udf"
	"github.com/dyntab/dyntab/internal/vector"
)

// Aggregate outputs a row for each group: its Keys, and then the result of each
// call. With no calls it is DISTINCT. With no keys it outputs exactly one row,
// even for no input.
type Aggregate struct {
	Input Node
	Keys  []expr.Column
	Calls []AggregateCall
}

// AggregateFunction is a primitive that the binder lowers SQL's aggregates onto.
type AggregateFunction uint8

// The aggregate functions. Each skips the rows in which any argument is NULL,
// except First, and gives NULL for no rows unless it says otherwise.
const (
	Count          AggregateFunction = iota // any number of arguments; 0 for no rows
	Sum                                     // a NUMBER, with the result at its scale, or a FLOAT
	Avg                                     // a NUMBER, with the result at its scale or more, or a FLOAT
	Min                                     // any type, by its encoding; also serves ANY_VALUE
	Max                                     // likewise
	First                                   // the argument, even if NULL, of the first row in Order; serves MIN_BY
	VarSamp                                 // a FLOAT
	VarPop                                  // a FLOAT
	CovarSamp                               // two FLOATs
	CovarPop                                // two FLOATs
	Corr                                    // two FLOATs
	BitAnd                                  // a NUMBER of scale 0
	BitOr                                   // likewise
	BitXor                                  // likewise
	ListAgg                                 // a VARCHAR, in Order, joined by Constant; '' for no rows
	ArrayAgg                                // a VARIANT, in Order, up to Limit; [] for no rows
	ObjectAgg                               // a VARCHAR key and a VARIANT; {} for no rows
	PercentileCont                          // as Avg; Order is the argument, and Constant the fraction, a NUMBER
	PercentileDisc                          // any type; Order and Constant likewise
	HLL                                     // a string, FLOAT or integer; Constant is the size of this and the next three; see NewSketch for no rows
	HLLUnion                                // a BINARY that is an HLL
	MinHash                                 // an integer that is a hash
	TopValues                               // any type
	Mode                                    // any type; the smallest of the most frequent
	User                                    // a Handler, which sees NULL arguments; it skips only the rows with a NULL in Order
)

func (f AggregateFunction) String() string {
	return [...]string{
		"COUNT", "SUM", "AVG", "MIN", "MAX", "FIRST", "VAR_SAMP", "VAR_POP", "COVAR_SAMP", "COVAR_POP", "CORR",
		"BITAND_AGG", "BITOR_AGG", "BITXOR_AGG", "LISTAGG", "ARRAY_AGG", "OBJECT_AGG",
		"PERCENTILE_CONT", "PERCENTILE_DISC", "HLL", "HLL_UNION", "MINHASH", "TOP_VALUES", "MODE", "USER",
	}[f]
}

// AggregateCall is one aggregate over columns of the input. A call that sees
// only some rows gets an argument that is NULL in the others.
type AggregateCall struct {
	Function AggregateFunction
	Args     []expr.Column
	// Distinct counts each combination of Args and Order once.
	Distinct bool
	// Order sorts the rows for the functions that name it. Ties break by Args.
	Order []SortKey
	// Constant is the separator or the fraction, for the functions that name it.
	Constant vector.Value
	// Limit, unless 0, is the most elements that ArrayAgg keeps.
	Limit int64
	// Handler is set for User. In a WindowCall it may be a window function.
	Handler *udf.Call
	Result  expr.Column
}

// Columns implements Node.
func (n *Aggregate) Columns() []expr.Column {
	columns := slices.Grow(slices.Clone(n.Keys), len(n.Calls))
	for _, call := range n.Calls {
		columns = append(columns, call.Result)
	}
	return columns
}
