// Package clock tells the time, really or by hand.
//
// One Clock drives everything in an instance that depends on time: lag,
// retention and CURRENT_TIMESTAMP. A Manual clock stands still until it is set,
// which is how tests cover days without sleeping. The package also reads and
// spells the durations that SQL writes as text, such as '10 minutes'.
package clock
