// Package wire serves the MySQL protocol with the listener that go-mysql-server uses, vitess's.
//
// That listener reads a prepared statement with its own grammar before any handler
// sees it, and drops the connection when a query fails after its first row. So
// a link lies between it and each socket. The link ends TLS, in order to see packets,
// and mends those two things. Everything about SQL is the Backend's.
package wire
