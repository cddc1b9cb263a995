// Package rowsort keeps weighted rows in key order, in bounded memory. It is implementation.
//
// A Chunk is a batch in key order. It is consolidated: rows that are equal in
// every column appear once, with their weights summed, and not at all if those
// cancel. Rows that share a key but differ elsewhere, as the two halves of an
// update do, stay side by side and are never parted between chunks.
//
// A Cursor yields chunks in ascending order. A Buffer takes rows in any order,
// spills sorted runs of them, and gives them back as a cursor. A Packer cuts a
// stream of chunks into ones the size of a block.
//
// Everything works on whole chunks, so rows that arrive in order pass through
// without being compared one by one, copied or encoded again.
package rowsort
