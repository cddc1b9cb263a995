// Package decimal is exact arithmetic on single numbers of up to 38 digits.
//
// A number is an unscaled integer and a scale, and stands for unscaled / 10^scale.
// The scale belongs to the SQL type, so it is passed beside the value. Every
// result is either exact, or rounded once from the exact result, or reported as
// not fitting: intermediate values have 256 bits. Nothing here allocates, save text.
//
// The rules that give a result its scale, and the loops over vectors, live in expr.
package decimal
