package engine

import (
	"errors"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/storage"
)

// Error is the failure of one statement, for errors.As. Its Position is the line
// and column at fault, counted from 1, or zero if the error is about no one place.
type Error = sqlerr.Error

// The kinds of Error, for errors.Is.
const (
	ErrSyntax      = sqlerr.Syntax
	ErrNotFound    = sqlerr.NotFound
	ErrExists      = sqlerr.Exists
	ErrInvalid     = sqlerr.Invalid // well formed, but it breaks a rule of SQL or of an object
	ErrUnsupported = sqlerr.Unsupported
	ErrData        = sqlerr.Data // overflow, a bad cast, division by zero, a NULL where none may be
	ErrLimit       = sqlerr.Limit
	ErrConflict    = sqlerr.Conflict // with another transaction; trying again may succeed
	ErrDenied      = sqlerr.Denied   // the role lacks a privilege; an object that it may not even see is ErrNotFound
	ErrCorrupt     = sqlerr.Corrupt
	ErrInternal    = sqlerr.Internal // a bug in dyntab; Error.Stack says where
)

var (
	// ErrClosed is returned on using anything after Close, or Rows or an Appender after their Conn has moved on.
	ErrClosed = errors.New("already closed")
	// ErrExpired says that a table's history does not reach back to a Position. Subscribe again with FromBeginning.
	ErrExpired = storage.ErrExpired
)
