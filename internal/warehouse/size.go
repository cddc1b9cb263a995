package warehouse

import (
	"strconv"
	"strings"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

// The options of a warehouse that decide how many workers it has.
const (
	Size        = "WAREHOUSE_SIZE"
	Concurrency = "MAX_CONCURRENCY_LEVEL"
)

// smallest is the number of workers of an XSMALL warehouse. Each size has twice those of the one before.
const smallest = 8

var doublings = map[string]int{
	"XSMALL": 0, "SMALL": 1, "MEDIUM": 2, "LARGE": 3, "XLARGE": 4,
	"XXLARGE": 5, "X2LARGE": 5, "2XLARGE": 5, "XXXLARGE": 6, "X3LARGE": 6, "3XLARGE": 6,
	"X4LARGE": 7, "4XLARGE": 7, "X5LARGE": 8, "5XLARGE": 8, "X6LARGE": 9, "6XLARGE": 9,
}

func doublingsOf(size string) (int, bool) {
	n, known := doublings[strings.ToUpper(strings.ReplaceAll(size, "-", ""))]
	return n, known
}

// CheckSize validates the value of an option that names a size.
func CheckSize(option, size string) (string, error) {
	if _, known := doublingsOf(size); !known {
		return "", sqlerr.New(sqlerr.Invalid, "invalid value '%s' for %s: expected XSMALL, SMALL, MEDIUM, LARGE, XLARGE, or X2LARGE to X6LARGE", size, option)
	}
	return size, nil
}

// Workers returns how many workers a warehouse with these options has.
func Workers(options map[string]string) int {
	if n, err := strconv.Atoi(options[Concurrency]); err == nil {
		return n
	}
	n, _ := doublingsOf(options[Size])
	return smallest << n
}
