// Package load reads CSV, JSON and Parquet files into batches, and writes batches to them.
//
// A file is a sequence of records, and a record a sequence of fields. A Format
// says how they are written. It is either exact, with Snowflake's defaults for
// what it leaves out, or detected: the file and the table's columns decide what it
// leaves out. Detection never guesses. When a file can be read in two ways, the
// error names the option that settles it.
//
// One goroutine cuts the file into pieces that end where records do. Several split those
// into chunks of fields and convert them, and rows come out in the file's order, beside a
// Fault for each bad record. Memory does not grow with the file.
//
// What text means as a number or a date lives in expr; this package only respells it.
// Finding the file, writing the rows, and deciding what a fault costs is the caller's job.
package load
