// Package metadata describes the objects of a catalog: the rows of SHOW, DESCRIBE
// and INFORMATION_SCHEMA, and the text of GET_DDL.
//
// A Listing is one such table: its headings, the kinds of object that it covers,
// and the records for each object. An Inspector fills a listing from one snapshot.
// A new kind of object needs a line in Listings.
//
// Names, scopes and filters are for package statement, which makes the result.
package metadata
