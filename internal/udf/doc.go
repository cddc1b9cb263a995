// Package udf is where the engine meets user code.
//
// A Runtime runs the handlers of one language. It is handed whole batches, and
// keeps nothing between them that a result depends on, except within a TableRun:
// an aggregate's state travels as bytes, so any worker can take any batch. A
// Function is a definition together with its runtime, and a Call is one use of
// it in a query, with the names and types of the arguments.
//
// The engine goes through the methods of Call, which see to STRICT and NOT NULL
// and check what comes back, so that no runtime has to. Runtimes report their
// work to the Profile in the context.
//
// Functions written in SQL never get here: the planner inlines them.
package udf
