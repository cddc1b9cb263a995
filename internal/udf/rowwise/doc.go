// Package rowwise makes a udf.Runtime of a language that runs in process, and
// whose handlers take one row at a time.
//
// It takes batches apart and puts the results together, casts each value to its
// declared type, stops between rows once the context is done, and times the methods.
// A Language supplies only the calls themselves. Its handlers may keep what they like
// until they are closed, which happens after each batch or run of a table function.
package rowwise
