// Package engine is dyntab inside a Go process.
//
// A [DB] is one open database, on disk or in memory. A [Conn] is one session of
// it, with its own settings and transaction, and runs one statement at a time.
// Every statement gives [Rows]: DML its counts, and DDL a status. A statement
// that fails changes nothing, and its error matches one of the Err constants.
//
// An [Appender] adds rows in bulk, and a [Subscription] yields a table's changes.
// The package registers the database/sql driver "dyntab", whose data source is a
// folder or ":memory:"; see also [DB.Connector]. For tests there is package enginetest.
//
// Every statement enters through go-mysql-server, which keeps the process list
// and answers what MySQL clients ask about the connection. The rest is parsed
// and carried out by dyntab's own packages: this one holds no algorithm.
//
// Build with -tags gms_pure_go, which frees go-mysql-server of cgo and ICU.
package engine
