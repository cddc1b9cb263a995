// Package provider shows dyntab's tables to go-mysql-server's executor, and
// another provider's tables to ours.
//
// A schema is a MySQL database. Names match in any case, and those that are held
// in upper case are shown in lower case.
//
// A Statement is the reads and writes of one statement of a session. Its writes
// are gathered, checked against the table's keys, and applied together at its
// end, so it never reads them and a failure leaves nothing behind. An engine that
// is not ours brings no Statement: then each scan, and each table's edit, is one.
package provider
