// Package sqlerr defines the errors that a statement can fail with.
//
// Every error has a Kind, which callers test with errors.Is, and may have the
// Position in the statement's text that it is about. Messages start in lower
// case and name the object or value at fault.
package sqlerr

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// Kind is a class of failure. It is an error itself, to be a target of errors.Is.
type Kind string

// The classes of failure.
const (
	Syntax      Kind = "syntax error"
	NotFound    Kind = "object does not exist"
	Exists      Kind = "object already exists"
	Invalid     Kind = "invalid statement" // well formed, but it breaks a rule of SQL or of an object
	Unsupported Kind = "not supported"
	Data        Kind = "invalid value" // overflow, a bad cast, division by zero, a NULL where none may be
	Limit       Kind = "limit exceeded"
	Conflict    Kind = "conflict with another transaction"
	Denied      Kind = "insufficient privileges"
	Corrupt     Kind = "damaged database"
	Internal    Kind = "internal error"
)

func (k Kind) Error() string { return string(k) }

// Position is a place in SQL text. Lines and columns count from 1, columns in
// characters. The zero Position means that the place is not known.
type Position struct {
	Line, Column int
}

// Error is a failure of one statement.
type Error struct {
	Kind     Kind
	Position Position
	Message  string
	// Stack is where the panic behind an Internal error was raised.
	Stack string

	cause error
}

// New returns an error of the given kind. The format may wrap a cause with %w.
func New(kind Kind, format string, args ...any) error {
	return At(Position{}, kind, format, args...)
}

// At is New for an error about a place in the statement.
func At(pos Position, kind Kind, format string, args ...any) error {
	formatted := fmt.Errorf(format, args...)
	return &Error{Kind: kind, Position: pos, Message: formatted.Error(), cause: errors.Unwrap(formatted)}
}

// Locate gives err the position pos, unless it is nil or has one already.
func Locate(err error, pos Position) error {
	known, ok := errors.AsType[*Error](err)
	if !ok || known.Position != (Position{}) {
		return err
	}
	return &Error{Kind: known.Kind, Position: pos, Message: err.Error(), Stack: known.Stack, cause: known.cause}
}

// Explain puts what was being done in front of an error's message, and keeps its kind and position.
func Explain(err error, doing string) error {
	known, ok := errors.AsType[*Error](err)
	if !ok {
		return fmt.Errorf("%s: %w", doing, err)
	}
	explained := *known
	explained.Message = doing + ": " + known.Message
	return &explained
}

// Recover turns a panic into an Internal error in *err. Defer it at the top of
// every statement and of every goroutine that works for one.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		*err = &Error{Kind: Internal, Message: fmt.Sprintf("internal error: %v", cause), Stack: string(debug.Stack())}
	}
}

func (e *Error) Error() string {
	if e.Position == (Position{}) {
		return e.Message
	}
	return fmt.Sprintf("line %d, column %d: %s", e.Position.Line, e.Position.Column, e.Message)
}

// Is reports whether target is the error's Kind.
func (e *Error) Is(target error) bool { return target == e.Kind }

func (e *Error) Unwrap() error { return e.cause }
