// Package progress carries word of how far long work has come, from the code that does it to whoever waits.
//
// The waiter puts a Meter in the context and polls it. The worker starts a Task on that context and
// counts into it. Without a Meter the Task is nil, and counting does nothing.
package progress
