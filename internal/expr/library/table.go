package library

import (
	"iter"
	"sync/atomic"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

func addTableFunctions(lib *expr.Library) {
	lib.AddTable(
		flatten,
		splitting("SPLIT_TO_TABLE", expr.Parameter{Name: "DELIMITER"}, parts),
		splitting("STRTOK_SPLIT_TO_TABLE", expr.Parameter{Name: "DELIMITER", Default: expr.Text(" ")}, tokens),
		expr.TableFunction{Name: "GENERATOR", Bind: bindGenerator, Parameters: []expr.Parameter{
			{Name: "ROWCOUNT", Default: expr.Int(0)},
			{Name: "TIMELIMIT", Default: expr.Null(vector.NullType)},
		}},
	)
}

type emitter = func(source []int32, columns []*vector.Vector) error

// rowWriter gathers the rows of a table function, and emits them a batch at a time.
type rowWriter struct {
	schema  []expr.Column
	emit    emitter
	source  []int32
	columns []*vector.Vector
}

// write adds a row that came from the input row source.
func (w *rowWriter) write(source int, values ...vector.Value) error {
	if w.source == nil {
		w.columns = make([]*vector.Vector, len(w.schema))
		for c, column := range w.schema {
			w.columns[c] = vector.New(column.Type, 0)
		}
	}
	for c, value := range values {
		w.columns[c].Append(value)
	}
	if w.source = append(w.source, int32(source)); len(w.source) == vector.BatchSize {
		return w.flush()
	}
	return nil
}

func (w *rowWriter) flush() error {
	source := w.source
	if w.source = nil; source == nil {
		return nil
	}
	return w.emit(source, w.columns)
}

// rowExpander writes the output for one row of the arguments. Seq is a number that no other input row gets.
type rowExpander func(w *rowWriter, args []*vector.Vector, row int, seq vector.Value) error

// expanding returns a call that expands its arguments row by row.
func expanding(name string, args []expr.Expr, schema []expr.Column, expand rowExpander) *expr.TableCall {
	return &expr.TableCall{Name: name, Args: args, Columns: schema, Build: func(*expr.Env) expr.Expander {
		var taken atomic.Int64
		return func(args []*vector.Vector, rows int, emit emitter) error {
			w, first := &rowWriter{schema: schema, emit: emit}, taken.Add(int64(rows))-int64(rows)+1
			for row := range rows {
				if err := expand(w, args, row, vector.IntValue(vector.IntegerType, first+int64(row))); err != nil {
					return err
				}
			}
			return w.flush()
		}
	}}
}

// castArguments casts the first arguments to the given types, and drops the rest.
func castArguments(name string, args []expr.Expr, types ...vector.Type) ([]expr.Expr, error) {
	cast := make([]expr.Expr, len(types))
	for i, t := range types {
		var err error
		if cast[i], err = expr.Cast(args[i], t); err != nil {
			return nil, expr.ArgumentError(name, args...)
		}
	}
	return cast, nil
}

func splitting(name string, delimiter expr.Parameter, split func(s, delimiter string) iter.Seq[string]) expr.TableFunction {
	schema := []expr.Column{
		{Name: "SEQ", Type: vector.IntegerType}, {Name: "INDEX", Type: vector.IntegerType}, {Name: "VALUE", Type: vector.VarcharType},
	}
	expand := func(w *rowWriter, args []*vector.Vector, row int, seq vector.Value) error {
		if args[0].IsNull(row) || args[1].IsNull(row) {
			return nil
		}
		index := int64(0)
		for piece := range split(args[0].Strings[row], args[1].Strings[row]) {
			index++
			if err := w.write(row, seq, vector.IntValue(vector.IntegerType, index), vector.VarcharValue(piece)); err != nil {
				return err
			}
		}
		return nil
	}
	return expr.TableFunction{Name: name, Parameters: []expr.Parameter{{Name: "STRING"}, delimiter}, Bind: func(args []expr.Expr) (*expr.TableCall, error) {
		args, err := castArguments(name, args, vector.VarcharType, vector.VarcharType)
		if err != nil {
			return nil, err
		}
		return expanding(name, args, schema, expand), nil
	}}
}

func bindGenerator(args []expr.Expr) (*expr.TableCall, error) {
	if args[1].ResultType().Kind != vector.Null {
		return nil, sqlerr.New(sqlerr.Unsupported, "GENERATOR with a TIMELIMIT is not supported; give only a ROWCOUNT")
	}
	args, err := castArguments("GENERATOR", args, vector.NumberType(18, 0))
	if err != nil {
		return nil, err
	}
	return expanding("GENERATOR", args, nil, func(w *rowWriter, args []*vector.Vector, row int, _ vector.Value) (err error) {
		count := args[0].Ints[row]
		if args[0].IsNull(row) || count < 0 {
			return sqlerr.New(sqlerr.Data, "the ROWCOUNT of GENERATOR must not be negative or NULL")
		}
		for ; count > 0 && err == nil; count-- {
			err = w.write(row)
		}
		return err
	}), nil
}
