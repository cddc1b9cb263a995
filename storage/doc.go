// Package storage keeps tables, their change logs, operator state and records in
// one Pebble database. It is implementation, not supported API.
//
// A table's rows are in key order, and the key ends with the row id. The key range
// is cut into segments. A segment is one block of settled rows, and a recent entry
// for each row written since, which overrides the block's row of that key. Folding
// replaces a segment by ones that have no recent entries.
//
// Every commit has a Version, and logs its net change to each table. A Snapshot
// shows one version for as long as it is open. A Tx gathers changes privately, in
// memory and then in a spill file, and Commit writes them all or none.
//
// Only the sequencer writes to Pebble, one commit at a time. It publishes a
// commit's snapshot after the sync, so nobody reads what a crash could take back.
//
// Definitions belong to package catalog: storage knows a table by its id and Schema.
package storage
