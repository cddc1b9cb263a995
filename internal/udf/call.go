package udf

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

// MaxStateBytes bounds the state of one group of an aggregate.
const MaxStateBytes = 64 << 20

// New returns the function or procedure that an object defines.
func New(object *catalog.Object, runtime Runtime) *Function {
	f := &Function{Name: object.Name, Routine: object.Routine, IsProcedure: object.Kind == catalog.KindProcedure, Runtime: runtime}
	f.Digest = digest(f.IsProcedure, f.Routine)
	return f
}

func digest(parts ...any) string {
	encoded, err := json.Marshal(parts)
	if err != nil {
		panic(err) // Definitions are plain data.
	}
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:8])
}

// Label names the call in a plan. It differs whenever the call, given the same arguments, may compute something else.
func (c *Call) Label() string {
	names := make([]string, len(c.Arguments))
	for i, argument := range c.Arguments {
		names[i] = argument.Name
	}
	return c.Name + "@" + digest(c.Digest, names, c.Output)
}

// Class is what the declaration promises.
func (f *Function) Class() expr.Class {
	if f.Immutable {
		return expr.Immutable
	}
	return expr.Volatile
}

// Blame makes a runtime's error name the function, unless the cause is that ctx is done. It passes nil on.
func (f *Function) Blame(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	kind, noun := sqlerr.Data, "function"
	if known, is := errors.AsType[*sqlerr.Error](err); is {
		kind = known.Kind
	}
	if f.IsProcedure {
		noun = "procedure"
	}
	return sqlerr.New(kind, "%s %s: %w", noun, f.Name, err)
}

// Expr returns the call of a scalar function as an expression.
func (c *Call) Expr(args []expr.Expr) expr.Expr {
	return c.expression(args, c.scalar)
}

// ForNoRows returns the result of an aggregate over no rows as an expression.
func (c *Call) ForNoRows() expr.Expr {
	return c.expression(nil, func(ctx context.Context, rows Rows) (*vector.Vector, error) {
		fold := Fold{States: make([][][]byte, 1), Finish: true}
		for _, argument := range c.Arguments {
			fold.Args = append(fold.Args, vector.New(argument.Type, 0))
		}
		folded, err := c.Fold(ctx, fold)
		if err != nil {
			return nil, err
		}
		return vector.Repeat(folded.Results.Value(0), rows.Len), nil
	})
}

func (c *Call) expression(args []expr.Expr, compute func(context.Context, Rows) (*vector.Vector, error)) expr.Expr {
	build := func(env *expr.Env) expr.Body {
		return func(columns []*vector.Vector, rows int) (*vector.Vector, error) {
			if rows == 0 {
				return vector.New(c.Returns, 0), nil
			}
			return compute(env.Running(), Rows{Args: columns, Len: rows})
		}
	}
	return &expr.CallExpr{Name: c.Label(), Args: args, Type: c.Returns, Class: c.Class(), Strict: c.Strict, UserCode: true, Build: build}
}

func (c *Call) scalar(ctx context.Context, rows Rows) (*vector.Vector, error) {
	if rows.Len > 1 && c.Immutable && !slices.ContainsFunc(c.Arguments, func(a Argument) bool { return a.Value == nil }) {
		one, err := c.scalar(ctx, rows.gather([]int32{0}))
		if err != nil {
			return nil, err
		}
		return vector.Repeat(one.Value(0), rows.Len), nil
	}
	if wanted, some := c.wantedRows(rows); some {
		all := vector.Repeat(vector.NullValue(c.Returns), rows.Len)
		if len(wanted) == 0 {
			return all, nil
		}
		results, err := c.scalar(ctx, rows.gather(wanted))
		if err == nil {
			all.Scatter(wanted, results)
		}
		return all, err
	}
	results, err := c.Runtime.Scalar(ctx, c, rows)
	return c.results(ctx, results, rows.Len, err)
}

// wantedRows returns the rows that the handler is to see, if STRICT leaves some out.
func (c *Call) wantedRows(rows Rows) (wanted []int32, some bool) {
	if !c.Strict {
		return nil, false
	}
	nulls := expr.NullsOf(rows.Args)
	for i, null := range nulls {
		if !null {
			wanted = append(wanted, int32(i))
		}
	}
	return wanted, len(wanted) < len(nulls)
}

func (r Rows) gather(rows []int32) Rows {
	gathered := Rows{Args: make([]*vector.Vector, len(r.Args)), Len: len(rows)}
	for i, arg := range r.Args {
		gathered.Args[i] = arg.Gather(rows)
	}
	return gathered
}

// results checks the outcome of a runtime's method that gives a value for each of n rows.
func (c *Call) results(ctx context.Context, results *vector.Vector, n int, err error) (*vector.Vector, error) {
	if err == nil {
		results, err = c.conform(results, c.Returns, n)
	}
	if err == nil && c.NotNull && slices.Contains(results.Nulls, true) {
		err = errors.New("the result is declared NOT NULL, but is NULL")
	}
	return results, c.Blame(ctx, err)
}

func (c *Call) conform(values *vector.Vector, t vector.Type, n int) (*vector.Vector, error) {
	switch {
	case values.Len() != n:
		return nil, fmt.Errorf("the handler returned %d values for %d rows", values.Len(), n)
	case values.Type == t:
		return values, nil
	default:
		return expr.CastVector(values, t, &expr.Env{Zone: c.Zone})
	}
}

// Frames computes a window function for each frame.
func (c *Call) Frames(ctx context.Context, rows Rows, frames []Frame) (*vector.Vector, error) {
	results, err := c.Runtime.Window(ctx, c, rows, frames)
	return c.results(ctx, results, len(frames), err)
}

// Fold does one round of an aggregate's work.
func (c *Call) Fold(ctx context.Context, fold Fold) (Folded, error) {
	if wanted, some := c.wantedRows(fold.Rows); some {
		groups, weights := make([]int32, len(wanted)), make([]int64, len(wanted))
		for i, row := range wanted {
			groups[i], weights[i] = fold.Groups[row], fold.Weights[row]
		}
		fold.Rows, fold.Groups, fold.Weights = fold.gather(wanted), groups, weights
	}
	folded, err := c.Runtime.Aggregate(ctx, c, fold)
	if err == nil && slices.ContainsFunc(folded.States, func(state []byte) bool { return len(state) > MaxStateBytes }) {
		err = sqlerr.New(sqlerr.Limit, "the state of a group is past the limit of %d MiB", MaxStateBytes>>20)
	}
	if !fold.Finish {
		return folded, c.Blame(ctx, err)
	}
	folded.Results, err = c.results(ctx, folded.Results, len(fold.States), err)
	return folded, err
}
