// Package python runs handlers on the machine's CPython.
//
// A worker is one long-lived interpreter in a process group of its own, which
// runs the modules under source. It takes one request at a time, with whole
// columns, and gives any number of replies. The pool starts a worker whenever
// none is idle, so a handler that is slow, or that calls another through its
// session, makes nobody wait.
//
// A worker goes back to the pool only after the last reply to a request. One that
// is cancelled or breaks the protocol is killed, and the kernel or a thread kills
// the rest when the engine ends. Nothing here is a sandbox: handlers have the
// rights of the engine's process, and who may create them is decided in package statement.
package python
