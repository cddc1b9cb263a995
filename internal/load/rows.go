package load

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dyntab/dyntab/internal/vector"
)

// Place is where a record lies in its file. Both count from 1. Parquet has no lines, so there they are equal.
type Place struct{ Line, Number int }

// Fault is a record that gives no row.
type Fault struct {
	Place
	// Column is "" if no one field is to blame.
	Column string
	// Err names the file, the line, and any column and value.
	Err error
}

// Rows is what became of some consecutive records.
type Rows struct {
	*vector.Batch
	// Places has the place of each row of the batch.
	Places []Place
	// Faults are in the file's order.
	Faults []Fault
}

// Records returns how many records were read, good and bad.
func (r *Rows) Records() int { return len(r.Places) + len(r.Faults) }

func (r *Rows) renumber(before int) {
	for i := range r.Places {
		r.Places[i].Number += before
	}
	for i := range r.Faults {
		r.Faults[i].Number += before
	}
}

// Fault returns the fault of the record at a place.
func (f *File) Fault(at Place, err error) Fault {
	return Fault{Place: at, Err: f.locate(err, ", %s", f.describe(at))}
}

func (f *File) fieldFault(at Place, column, value string, err error) Fault {
	return Fault{Place: at, Column: column, Err: f.locate(err, ", %s, column %s, value '%s'", f.describe(at), column, abbreviate(value))}
}

func (f *File) describe(at Place) string {
	if f.format.fileType == Parquet {
		return fmt.Sprintf("row %d", at.Line)
	}
	return fmt.Sprintf("line %d", at.Line)
}

// AddFault keeps the faults in order.
func (r *Rows) AddFault(fault Fault) {
	i, _ := slices.BinarySearchFunc(r.Faults, fault.Number, func(f Fault, number int) int { return cmp.Compare(f.Number, number) })
	r.Faults = slices.Insert(r.Faults, i, fault)
}

// Sift calls try on the rows from start to end, and where that fails on each half in turn. So
// each row is either in one call that succeeds, or is passed to bad, in order. Bad may end it.
func Sift(start, end int, try func(start, end int) error, bad func(row int, err error) error) error {
	err := try(start, end)
	switch {
	case err == nil:
		return nil
	case end-start <= 1:
		return bad(start, err)
	}
	middle := (start + end) / 2
	if err := Sift(start, middle, try, bad); err != nil {
		return err
	}
	return Sift(middle, end, try, bad)
}
