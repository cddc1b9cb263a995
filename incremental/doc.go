// Package incremental runs plans. It is implementation, not supported API.
//
// A change is a set of weighted rows. An operator turns the changes of its
// inputs into the change of its output, and a step does that once for a whole
// plan. What an operator must remember between steps, it keeps in arrangements.
// An initial step starts from nothing, so its change is the plan's whole result;
// a one-off query is an initial step whose state is thrown away.
//
// Every row that an operator emits is in its output before the step or after it.
// So no expression ever sees, or fails on, a row that never existed. A change
// need not be consolidated: it may take a row away and add the same row back.
//
// The planner makes every decision about a plan, and package refresh decides
// when a step runs and commits what it wrote.
package incremental
