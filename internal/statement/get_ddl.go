package statement

import (
	"slices"
	"strings"

	"github.com/dyntab/dyntab/internal/access"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/statement/metadata"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
)

// getDDL binds GET_DDL(kind, name [, qualified]), which gives statements that make the object again.
func (r resolver) getDDL(args []expr.Expr) (expr.Expr, error) {
	const function = "GET_DDL"
	if err := expr.CheckArity(function, args, 2, 3); err != nil {
		return nil, err
	}
	args = append(slices.Clone(args), expr.False)[:3]
	for i, t := range []vector.Type{vector.VarcharType, vector.VarcharType, vector.BooleanType} {
		var err error
		if args[i], err = expr.Cast(args[i], t); err != nil {
			return nil, err
		}
	}
	return expr.Boxed(function, args, vector.VarcharType, expr.ReadsSession, func(_ *expr.Env, args []vector.Value) (vector.Value, error) {
		if args[0].Null || args[1].Null {
			return vector.NullValue(vector.VarcharType), nil
		}
		object, err := r.named(args[0].Str, args[1].Str)
		if err != nil {
			return vector.Value{}, err
		}
		if r.x.isSecret(object) {
			return vector.Value{}, r.x.rights.Require(access.Ownership, object)
		}
		shown := r.x.catalog.Showing(func(inner *catalog.Object) bool { return r.x.catalog.Shows(inner) && !r.x.isSecret(inner) })
		return vector.VarcharValue(metadata.DDL(shown, object, !args[2].Null && args[2].Int.Sign() != 0)), nil
	}), nil
}

func (r resolver) named(kindText, nameText string) (*catalog.Object, error) {
	kind := catalogKind(syntax.ObjectKind(strings.ReplaceAll(kindText, "_", " ")))
	if kind.Namespace() == "" || kind == catalog.KindModel {
		return nil, sqlerr.New(sqlerr.Unsupported, "GET_DDL of the kind '%s' is not supported", kindText)
	}
	if kind.IsRoutine() {
		name, err := syntax.ParseRoutineName(nameText)
		if err != nil {
			return nil, err
		}
		return r.routineNamed(kind, name.Parts, name)
	}
	name, err := parseName(nameText)
	if err != nil {
		return nil, err
	}
	return r.x.catalog.Resolve(r.context, kind, name)
}
