package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
)

// The exceptions that need no declaration.
const (
	statementError  = "STATEMENT_ERROR"
	expressionError = "EXPRESSION_ERROR"
	anyOther        = "OTHER"
)

// Exception is a failure of a step, as a handler sees it.
type Exception struct {
	// Type is STATEMENT_ERROR, EXPRESSION_ERROR or the name of a declared exception.
	Type string
	// Code, State and Message are SQLCODE, SQLSTATE and SQLERRM.
	Code           int64
	State, Message string

	kind     sqlerr.Kind
	line     int
	declared *syntax.LetException
	// report is the message that it left an inner procedure with, if it comes from one.
	report string
	// taker is the handler that it is on its way to, and depth the place of its block among the guards.
	taker  *syntax.Handler
	depth  int
	routed bool
}

func (e *Exception) Error() string { return e.report }

// uncaught returns the error with which a program ends. It names the place where the exception began.
func (e *Exception) uncaught(program string) error {
	if e.report == "" {
		e.report = fmt.Sprintf("uncaught exception of type '%s' on line %d of %s", e.Type, e.line, program)
		if e.declared != nil {
			e.report += fmt.Sprintf(" (%d)", e.Code)
		}
		if e.Message != "" {
			e.report += ": " + e.Message
		}
	}
	return sqlerr.New(e.kind, "%w", e)
}

// statementFailure marks the error of a SQL statement.
type statementFailure struct{ error }

func (f statementFailure) Unwrap() error { return f.error }

// Describe returns the code, state and message of any error.
func Describe(err error) *Exception {
	if inner, is := errors.AsType[*Exception](err); is {
		return &Exception{Code: inner.Code, State: inner.State, Message: inner.Message, kind: inner.kind, report: inner.report}
	}
	e := &Exception{Code: 1, State: "HY000", Message: err.Error(), kind: sqlerr.Invalid}
	if known, is := errors.AsType[*sqlerr.Error](err); is {
		e.kind, e.line = known.Kind, known.Position.Line
		if known.Error() == e.Message {
			e.Message = known.Message
		}
	}
	switch {
	case e.kind == sqlerr.Data && strings.Contains(e.Message, "division by zero"):
		e.Code, e.State = 100051, "22012"
	case e.kind == sqlerr.Data:
		e.Code, e.State = 100038, "22018"
	case e.kind == sqlerr.NotFound && strings.HasPrefix(e.Message, "invalid identifier"):
		e.Code, e.State = 904, "42000"
	case e.kind == sqlerr.NotFound:
		e.Code, e.State = 2003, "42S02"
	case e.kind == sqlerr.Exists:
		e.Code, e.State = 2002, "42710"
	case e.kind == sqlerr.Syntax:
		e.Code, e.State = 1003, "42000"
	case e.kind == sqlerr.Denied:
		e.Code, e.State = 3001, "42501"
	case e.kind == sqlerr.Unsupported:
		e.Code, e.State = 2, "0A000"
	}
	return e
}

// guard is a block with handlers whose body is running.
type guard struct {
	handlers []syntax.Handler
	scope    *scope
}

// guarded runs the body of a block that has handlers.
func (r *run) guarded(block *syntax.Block) error {
	for _, handler := range block.Handlers {
		for _, name := range handler.Exceptions {
			if name.Name == anyOther || name.Name == statementError || name.Name == expressionError {
				continue
			}
			if _, err := find[*syntax.LetException](r.scope, "exception", name); err != nil {
				return err
			}
		}
	}
	depth := len(r.guards)
	r.guards = append(r.guards, guard{handlers: block.Handlers, scope: r.scope})
	err := r.steps(block.Body)
	r.guards = r.guards[:depth]
	if e, is := err.(*Exception); is && e.taker != nil && e.depth == depth { //nolint:errorlint // A wrapped one is another program's.
		return r.handle(e, r.scope)
	}
	return err
}

// raised takes the error of a step. It returns nil if a handler has dealt with it and the next step is to run.
func (r *run) raised(step syntax.Step, err error) error {
	var e *Exception
	switch failure := err.(type) { //nolint:errorlint // Control flow is never wrapped.
	case returned, jumped:
		return err
	case *Exception:
		e = failure
	case statementFailure:
		e, err = Describe(failure.error), failure.error
		e.Type = statementError
	default:
		e = Describe(err)
		e.Type = expressionError
	}
	switch {
	case r.ctx.Err() != nil:
		return context.Cause(r.ctx)
	case e.kind == sqlerr.Internal || e.kind == sqlerr.Corrupt:
		return err
	case e.routed:
		return e
	}
	e.line = cmp.Or(e.line, step.Pos().Line)
	r.route(e)
	if e.taker == nil || !e.taker.Continue {
		return e
	}
	// The handler runs here, but as a part of its block: only the blocks around that one guard it.
	guards := r.guards
	defer func() { r.guards = guards }()
	r.guards = slices.Clip(guards[:e.depth])
	return r.handle(e, guards[e.depth].scope)
}

// route finds the handler for an exception: the first that fits, in the innermost block that has one.
func (r *run) route(e *Exception) {
	e.routed = true
	for depth, g := range slices.Backward(r.guards) {
		for i, handler := range g.handlers {
			if slices.ContainsFunc(handler.Exceptions, func(name syntax.Ident) bool { return e.answersTo(name.Name, g.scope) }) {
				e.taker, e.depth = &g.handlers[i], depth
				return
			}
		}
	}
}

func (e *Exception) answersTo(name string, in *scope) bool {
	if e.declared != nil {
		return name == anyOther || in.get(name) == any(e.declared)
	}
	return name == anyOther || name == e.Type
}

// handle runs the handler of an exception in the scope of its block.
func (r *run) handle(e *Exception, in *scope) error {
	outer, current := r.handling, r.scope
	defer func() { r.handling, r.scope = outer, current }()
	r.handling, r.scope = e, in
	return r.nested(e.taker.Body)
}

func (r *run) raise(step *syntax.Raise) error {
	if step.Name == "" {
		if r.handling == nil {
			return sqlerr.New(sqlerr.Invalid, "RAISE needs the name of an exception outside a handler")
		}
		again := *r.handling
		again.routed, again.taker = false, nil
		return &again
	}
	declared, err := find[*syntax.LetException](r.scope, "exception", step.Ident)
	if err != nil {
		return err
	}
	return &Exception{Type: declared.Name, Code: declared.Code, State: "P0001", Message: declared.Message, kind: sqlerr.Data, declared: declared}
}
