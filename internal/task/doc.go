// Package task runs statements on a schedule, after one another, or when a stream has data.
//
// A graph is a root, the tasks that come after it, and perhaps a finalizer. Only a
// root has a schedule or a trigger. A run of a graph sees the definitions as they
// were at its start, and leaves a Record for each task that it reaches.
//
// The Scheduler is a source of an agenda, so under a manual clock it runs one task at a
// time and nothing in the background. Statements are carried out by a Runner.
package task
