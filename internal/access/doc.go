// Package access holds the rules of who may do what.
//
// A user is granted roles, and a role is granted privileges and other roles. Each
// keeps its grants in its own catalog object, in order of what they are on. Every
// object has an owner, a role that holds all privileges on it.
//
// Rights are what some roles add up to at one version of the catalog. What they
// do not grant is denied, and an object on which they hold nothing is not seen at
// all. The built-in administrator roles hold everything.
//
// What each statement needs is decided in package statement.
package access
