package provider

import (
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/datetime"
	"github.com/dyntab/dyntab/internal/expr/decimal"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/variant"
	"github.com/dyntab/dyntab/internal/vector"
)

// storedJSON remembers the value that a document came from. JSON cannot say all that
// a VARIANT can, and a row must come back from an UPDATE with its other columns as they were.
type storedJSON struct {
	sql.JSONWrapper
	value vector.Value
}

// toMySQL returns a value as go-mysql-server holds those of type t.
func toMySQL(ctx *sql.Context, v vector.Value, t sql.Type) (any, error) {
	var plain any
	switch kind := v.Type.Kind; {
	case v.Null:
		return nil, nil
	case kind.IsSemiStructured():
		return storedJSON{types.NewLazyJSONDocument([]byte(expr.Display(v, time.UTC))), v}, nil
	case kind == vector.Time:
		return types.Timespan(time.Duration(v.Int.Int64()).Microseconds()), nil
	case datetime.IsTemporal(kind):
		return datetime.ToTime(kind, v.Int, time.UTC), nil
	case kind == vector.Binary:
		return []byte(v.Str), nil
	case kind == vector.Varchar && types.IsText(t):
		return v.Str, nil
	case kind == vector.Varchar:
		plain = v.Str
	case kind == vector.Float:
		plain = v.Float
	case v.Type.Scale == 0 && v.Int.IsInt64():
		plain = v.Int.Int64()
	default:
		exact, _, err := apd.NewFromString(decimal.String(v.Int, int(v.Type.Scale)))
		if err != nil {
			return nil, err
		}
		plain = exact
	}
	converted, inRange, err := t.Convert(ctx, plain)
	if err != nil || inRange != sql.InRange {
		return nil, sqlerr.New(sqlerr.Data, "the stored value %v does not fit the MySQL type %s", plain, t)
	}
	return converted, nil
}

// fromMySQL returns a value of go-mysql-server's type t as one of ours.
func fromMySQL(ctx *sql.Context, x any, t sql.Type, to vector.Type) (vector.Value, error) {
	if stored, unchanged := x.(storedJSON); unchanged && stored.value.Type == to {
		return stored.value, nil
	}
	v := vector.Value{Type: to, Null: x == nil}
	if v.Null {
		return v, nil
	}
	x, err := sql.UnwrapAny(ctx, x)
	if err != nil {
		return v, err
	}
	var fits bool
	switch kind := to.Kind; {
	case kind == vector.Number || kind == vector.Boolean:
		v.Int, fits = exactNumber(x, to)
	case kind == vector.Float:
		x, _, err = types.Float64.Convert(ctx, x)
		v.Float, fits = x.(float64)
	case kind == vector.Varchar || kind == vector.Binary:
		v.Str, err = textOf(ctx, x, t)
		fits = fitsLength(v.Str, to)
	case kind == vector.Time:
		span, isSpan := x.(types.Timespan)
		v.Int, fits = vector.Widen(int64(span.AsTimeDuration())), isSpan && span >= 0 && span.AsTimeDuration() < 24*time.Hour
	case datetime.IsTemporal(kind):
		moment, isTime := x.(time.Time)
		if isTime && moment.Equal(types.ZeroTime) {
			return v, unsupported("a zero date")
		}
		if fits = isTime && datetime.CheckRange(moment) == nil; fits {
			v.Int = datetime.FromTime(kind, moment)
		}
	default:
		return fromJSON(ctx, x, to)
	}
	if err == nil && !fits {
		err = sqlerr.New(sqlerr.Data, "the value %.100s does not fit the type %s", fmt.Sprint(x), to)
	}
	return v, err
}

func exactNumber(x any, to vector.Type) (n vector.Int128, fits bool) {
	var text string
	switch x := x.(type) {
	case bool:
		return vector.BooleanValue(x).Int, to.Scale == 0
	case *apd.Decimal:
		text = x.Text('f')
	default:
		text = fmt.Sprint(x)
	}
	n, err := decimal.ParseAt(text, int(to.Scale))
	if to.Kind == vector.Boolean {
		return vector.BooleanValue(n.Sign() != 0).Int, err == nil
	}
	return n, err == nil && decimal.Digits(n) <= int(to.Precision)
}

func textOf(ctx *sql.Context, x any, t sql.Type) (string, error) {
	switch x := x.(type) {
	case string:
		return x, nil
	case []byte:
		return string(x), nil
	}
	spelled, err := t.SQL(ctx, nil, x)
	return spelled.ToString(), err
}

func fitsLength(text string, t vector.Type) bool {
	if t.Kind == vector.Binary {
		return len(text) <= int(t.Length)
	}
	return utf8.ValidString(text) && utf8.RuneCountInString(text) <= int(t.Length)
}

func fromJSON(ctx *sql.Context, x any, to vector.Type) (vector.Value, error) {
	document, _, err := types.JSON.Convert(ctx, x)
	if err != nil {
		return vector.Value{}, err
	}
	text, err := types.MarshallJson(ctx, document.(sql.JSONWrapper))
	if err != nil {
		return vector.Value{}, err
	}
	parsed, err := variant.Parse(string(text))
	if err != nil {
		return vector.Value{}, err
	}
	cast, err := expr.CastVector(vector.Of(vector.VariantType, vector.Value{Type: vector.VariantType, Str: string(parsed)}), to, &expr.Env{})
	if err != nil {
		return vector.Value{}, err
	}
	return cast.Value(0), nil
}

// ResultColumn returns one column of a result as values of ours. It is text,
// as MySQL spells it, if no other type of ours can hold every value.
func ResultColumn(ctx *sql.Context, t sql.Type, rows []sql.Row, column int) (*vector.Vector, error) {
	if to, err := storedType(t); err == nil {
		if to.Kind == vector.Number {
			// The executor's arithmetic does not keep to the size that it declares.
			to = vector.NumberType(vector.MaxPrecision, min(widestScale(rows, column, int(to.Scale)), vector.MaxPrecision-1))
		}
		if values, err := gather(ctx, t, rows, column, to); err == nil {
			return values, nil
		}
	}
	if values, err := gather(ctx, t, rows, column, vector.VarcharType); err == nil {
		return values, nil
	}
	return gather(ctx, t, rows, column, vector.BinaryType)
}

func widestScale(rows []sql.Row, column, declared int) int {
	widest := -1
	for _, row := range rows {
		if exact, is := row[column].(*apd.Decimal); is {
			widest = max(widest, 0, -int(exact.Exponent))
		}
	}
	if widest < 0 {
		return declared
	}
	return widest
}

func gather(ctx *sql.Context, t sql.Type, rows []sql.Row, column int, to vector.Type) (*vector.Vector, error) {
	values := vector.New(to, len(rows))
	for i, row := range rows {
		value, err := fromMySQL(ctx, row[column], t, to)
		if err != nil {
			return nil, err
		}
		values.Set(i, value)
	}
	return values, nil
}
