package load

import (
	"context"
	"sync"

	"github.com/dyntab/dyntab/internal/vector"
)

// convention is one of two rival ways to read a value, such as day first or month first.
type convention uint8

const (
	unsettled convention = iota
	pointDecimal
	commaDecimal
	dayFirst
	monthFirst
)

// survey returns a function that finds the convention of the file's i-th target:
// the one that its first telling value shows, or else the one that the other columns
// of its sort agree on. It reads the file again, but only when it is first called,
// so a file with no doubtful values pays nothing.
func (f *File) survey(ctx context.Context, i int, sameSort func(vector.Kind) bool, shows func(string) convention) func() convention {
	return sync.OnceValue(func() convention {
		found := make([]convention, len(f.targets))
		// The load itself meets and reports any error that ends this pass early.
		_ = f.split(ctx, func(c *chunk) bool {
			for j, column := range c.columns {
				if !sameSort(f.columns[f.targets[j]].Type.Kind) || column.Type.Kind != vector.Varchar {
					continue
				}
				for row := 0; row < column.Len() && found[j] == unsettled; row++ {
					found[j] = shows(column.Strings[row])
				}
			}
			return found[i] == unsettled
		})
		if found[i] != unsettled {
			return found[i]
		}
		return consensus(found)
	})
}

func consensus(found []convention) convention {
	agreed := unsettled
	for _, c := range found {
		if c != unsettled && agreed != unsettled && c != agreed {
			return unsettled
		}
		agreed = max(agreed, c)
	}
	return agreed
}
