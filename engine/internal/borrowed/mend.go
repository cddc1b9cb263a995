package borrowed

import (
	"encoding/binary"
	"errors"
	"math"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// mender evaluates a call for which go-mysql-server departs from MySQL on some arguments.
type mender func(ctx *sql.Context, call sql.Expression, row sql.Row) (any, error)

// mendBin keeps the zeros that the library drops from inside a negative number.
func mendBin(ctx *sql.Context, call sql.Expression, row sql.Row) (any, error) {
	if n := row[0].(int64); n < 0 {
		return strconv.FormatUint(uint64(n), 2), nil
	}
	return call.Eval(ctx, row)
}

// mendInetNtoa spells the upper half of the addresses, which the library clamps to 31 bits.
func mendInetNtoa(ctx *sql.Context, call sql.Expression, row sql.Row) (any, error) {
	switch n := row[0].(int64); {
	case n < 0 || n > math.MaxUint32:
		return nil, nil
	case n > math.MaxInt32:
		return netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, uint32(n)))).String(), nil
	default:
		return call.Eval(ctx, row)
	}
}

// mendDateFormat gives %y its leading zero.
func mendDateFormat(ctx *sql.Context, call sql.Expression, row sql.Row) (any, error) {
	if format := row[1].(string); strings.Contains(format, "%y") {
		row[1] = strings.NewReplacer("%%", "%%", "%y", row[0].(time.Time).Format("06")).Replace(format)
	}
	return call.Eval(ctx, row)
}

// mendSubstringIndex gives nothing for an empty delimiter, at which the library splits between characters.
func mendSubstringIndex(ctx *sql.Context, call sql.Expression, row sql.Row) (any, error) {
	if row[1] == "" {
		return "", nil
	}
	return call.Eval(ctx, row)
}

var (
	errNoYear     = errors.New("the format has no date; read a time of day with TO_TIME")
	meridiemField = regexp.MustCompile(`%[pr]`)
	afternoon     = regexp.MustCompile(`(?i)(^|[^a-z])pm($|[^a-z])`)
)

// mendStrToDate heeds AM and PM, which the library skips, and gives NULL for 31 February,
// which it rolls over into March. Such a date no longer has the digits that it was read from.
func mendStrToDate(ctx *sql.Context, call sql.Expression, row sql.Row) (any, error) {
	parsed, err := call.Eval(ctx, row)
	if parsed == nil || err != nil {
		return nil, err
	}
	t, isTime := parsed.(time.Time)
	if isTime && t.Year() < 0 {
		return nil, errNoYear
	}
	if isTime && meridiemField.MatchString(row[1].(string)) {
		hour := t.Hour() % 12
		if afternoon.MatchString(row[0].(string)) {
			hour += 12
		}
		parsed = t.Add(time.Duration(hour-t.Hour()) * time.Hour)
	}
	respelled, err := function.NewDateFormat(ctx, expression.NewLiteral(parsed, types.DatetimeMaxPrecision), call.Children()[1]).Eval(ctx, row)
	spelling, _ := respelled.(string)
	read, written := nonZeroDigits(row[0].(string)), nonZeroDigits(spelling)
	if err != nil || !strings.HasPrefix(read, written) && !strings.HasPrefix(written, read) {
		return nil, err
	}
	return parsed, nil
}

func nonZeroDigits(s string) string {
	return strings.Map(func(r rune) rune {
		if r < '1' || r > '9' {
			return -1
		}
		return r
	}, s)
}
