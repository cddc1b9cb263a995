package wire

import (
	"cmp"
	"context"
	"errors"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

// MySQL's error numbers that vitess has no name for.
const (
	CheckViolated             = 3819
	erTableAccessDenied       = 1142
	erSecureTransportRequired = 3159
)

var codesOfKinds = map[sqlerr.Kind]int{
	sqlerr.Syntax:      mysql.ERParseError,
	sqlerr.NotFound:    mysql.ERNoSuchTable,
	sqlerr.Exists:      mysql.ERTableExists,
	sqlerr.Unsupported: mysql.ERNotSupportedYet,
	sqlerr.Data:        mysql.ERTruncatedWrongValueForField,
	sqlerr.Denied:      erTableAccessDenied,
	// A deadlock's number would say that the transaction was rolled back, and only the statement is.
	sqlerr.Conflict: mysql.ERLockWaitTimeout,
}

// statesOfCodes has the SQLSTATEs by which drivers choose the class of an exception.
var statesOfCodes = map[int]string{
	mysql.ERParseError: "42000", mysql.ERNotSupportedYet: "42000", erTableAccessDenied: "42000", mysql.ERBadDb: "42000",
	mysql.ERNoSuchTable: "42S02", mysql.ERTableExists: "42S01", mysql.ERBadFieldError: "42S22",
	mysql.ERDupEntry: "23000", mysql.ERBadNullError: "23000", mysql.ERQueryInterrupted: "70100",
	mysql.ErNoReferencedRow2: "23000", mysql.ERRowIsReferenced2: "23000",
}

const maxMessageBytes = 1 << 14

// CodeOf returns MySQL's number for an error of go-mysql-server's.
func CodeOf(err error) int {
	switch {
	case sql.ErrCheckConstraintViolated.Is(err):
		return CheckViolated
	case sql.ErrColumnExists.Is(err):
		return mysql.ERDupFieldName
	case sql.ErrDuplicateKey.Is(err):
		return mysql.ERDupKeyName
	case sql.ErrColumnNotFound.Is(err), sql.ErrTableColumnNotFound.Is(err):
		return mysql.ERBadFieldError
	default:
		return sql.CastSQLError(err).Num
	}
}

// toMySQLError keeps the number that go-mysql-server has for an error, or else chooses one by its kind.
func toMySQLError(err error) *mysql.SQLError {
	code := mysql.ERUnknownError
	if known, ours := errors.AsType[*sqlerr.Error](err); ours {
		if cause := known.Unwrap(); cause != nil {
			code = CodeOf(cause)
		}
		if code == mysql.ERUnknownError {
			code = cmp.Or(codesOfKinds[known.Kind], code)
		}
	}
	if errors.Is(err, context.Canceled) {
		code = mysql.ERQueryInterrupted
	}
	return mysql.NewSQLError(code, cmp.Or(statesOfCodes[code], mysql.SSUnknownSQLState), "%.*s", maxMessageBytes, err.Error())
}
