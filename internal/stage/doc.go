// Package stage keeps files, and remembers which of them have been loaded.
//
// A Store is a flat set of files, named by paths with slashes, as an object store is.
// A Folder is one on the machine's disk, and a Shelf holds those that lie inside the
// database. A file appears whole or not at all, and no path leads out of its store.
//
// A History records the files that a table or pipe has loaded, in the transaction
// that writes their rows. A Watcher runs the work that polls stores.
//
// What files mean is package load's business, and the statements are in package statement.
package stage
