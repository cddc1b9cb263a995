// Package numberformat writes and reads numbers by a format model, such as
// $9,999.00 or FM000X, for TO_CHAR and TO_NUMBER.
//
// It works on decimal text, so that NUMBER and FLOAT share it and no digit is lost.
package numberformat
