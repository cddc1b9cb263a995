package wire

import (
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/dolthub/vitess/go/mysql"
	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/dolthub/vitess/go/vt/proto/query"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

// timeLayouts are how vitess spells a parameter of each type, which is with no leading zeros, and how SQL does.
var timeLayouts = map[query.Type][2]string{
	sqltypes.Date:      {"2006-1-2", time.DateOnly},
	sqltypes.Time:      {"15:4:5", time.TimeOnly + ".999999"},
	sqltypes.Datetime:  {"2006-1-2 15:4:5", time.DateTime + ".999999"},
	sqltypes.Timestamp: {"2006-1-2 15:4:5", time.DateTime + ".999999"},
}

func arguments(prepared *mysql.PrepareData) (args []any, err error) {
	args = make([]any, prepared.ParamsCount)
	for i := range args {
		if args[i], err = argument(prepared.BindVars["v"+strconv.Itoa(i+1)], query.Type(prepared.ParamsType[i])); err != nil {
			return nil, sqlerr.New(sqlerr.Data, "parameter %d: %w", i+1, err)
		}
	}
	return args, nil
}

// argument reads a parameter. Some drivers declare bytes as a string, so what is not UTF-8 is taken for bytes.
func argument(bound *query.BindVariable, declared query.Type) (any, error) {
	text := string(bound.GetValue())
	switch given := bound.GetType(); {
	case given == sqltypes.Null:
		return nil, nil
	case sqltypes.IsSigned(given):
		return strconv.ParseInt(text, 10, 64)
	case sqltypes.IsUnsigned(given):
		return strconv.ParseUint(text, 10, 64)
	case sqltypes.IsFloat(given):
		return strconv.ParseFloat(text, 64)
	case declared == sqltypes.Decimal:
		return Decimal(text), nil
	case declared == sqltypes.Blob || declared == sqltypes.Text || !utf8.ValidString(text):
		return []byte(text), nil
	}
	if layouts, temporal := timeLayouts[declared]; temporal {
		for _, layout := range []string{layouts[0], timeLayouts[sqltypes.Date][0]} {
			if moment, err := time.Parse(layout, text); err == nil {
				return moment.Format(layouts[1]), nil
			}
		}
	}
	return text, nil
}
