// Package load reads delimited text files into batches.
//
// A file is a sequence of records, and a record a sequence of fields. A Format
// says how they are written. It is either exact, with Snowflake's defaults for
// what it leaves out, or detected: the file and the table's columns decide what it
// leaves out. Detection never guesses. When a file can be read in two ways, the
// error names the option that settles it.
//
// One goroutine splits the file into fields, several convert them to vectors, and
// batches come out in the file's order. Memory does not grow with the file.
//
// What text means as a number or a date lives in expr; this package only respells
// it. Writing the rows, and undoing a load that fails, is the caller's job.
package load
