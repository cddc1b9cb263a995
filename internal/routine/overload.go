package routine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

// Overloads are the routines that share a name. There is at least one.
type Overloads []*catalog.Object

// Find returns the routines that a name means. The error is NotFound, with a suggestion.
func Find(definitions *catalog.Snapshot, in catalog.Context, kind catalog.Kind, name []string) (Overloads, error) {
	parent, err := definitions.ResolveParent(in, kind, name)
	if err != nil {
		return nil, err
	}
	if found := definitions.Overloads(parent, kind, name[len(name)-1]); found != nil {
		return found, nil
	}
	// Resolve knows no signatures, so all that it can do is word the error.
	_, err = definitions.Resolve(in, kind, name)
	return nil, err
}

// With returns the routine that has a signature. For "" there must be only one.
func (o Overloads) With(signature string) (*catalog.Object, error) {
	switch i := slices.IndexFunc(o, func(object *catalog.Object) bool { return object.Signature == signature }); {
	case i >= 0:
		return o[i], nil
	case signature != "":
		return nil, sqlerr.New(sqlerr.NotFound, "%s %s%s does not exist; there is %s", o[0].Kind, o[0].Name, signature, o)
	case len(o) > 1:
		return nil, sqlerr.New(sqlerr.Invalid, "%s %s needs its argument types, since there is %s", o[0].Kind, o[0].Name, o)
	default:
		return o[0], nil
	}
}

func (o Overloads) String() string {
	names := make([]string, len(o))
	for i, object := range o {
		names[i] = object.Name + object.Signature
	}
	return strings.Join(names, " and ")
}

// Argument is an argument of a call. Those given by position have no Name, and come first.
type Argument struct {
	Name  string
	Value expr.Expr
}

// Match is a routine with the arguments of a call.
type Match struct {
	*catalog.Object
	// Args has an entry for each parameter: its argument, cast to its type, or nil where its default applies.
	Args []expr.Expr
	// Extra are the positions, among the call's arguments, of those that only "..." takes.
	Extra []int

	cost int
}

// Choose returns the routine that some arguments fit best.
func (o Overloads) Choose(args []Argument) (Match, error) {
	var matches []Match
	for _, candidate := range o {
		match, err := fit(candidate, args)
		if err == nil {
			matches = append(matches, match)
		} else if len(o) == 1 {
			return Match{}, err
		}
	}
	slices.SortStableFunc(matches, func(a, b Match) int { return cmp.Or(a.cost-b.cost, len(a.Args)-len(b.Args)) })
	switch {
	case matches == nil:
		return Match{}, sqlerr.New(sqlerr.Invalid, "invalid argument types for %s %s: %s; there is %s", o[0].Kind, o[0].Name, typesOf(args), o)
	case len(matches) > 1 && matches[0].cost == matches[1].cost && len(matches[0].Args) == len(matches[1].Args):
		return Match{}, sqlerr.New(sqlerr.Invalid, "the call is ambiguous: %s fits %s equally well", typesOf(args), Overloads{matches[0].Object, matches[1].Object})
	default:
		return matches[0], nil
	}
}

func typesOf(args []Argument) string {
	kinds := make([]string, len(args))
	for i, arg := range args {
		kinds[i] = arg.Value.ResultType().Kind.String()
	}
	return inParentheses(kinds)
}

func fit(object *catalog.Object, args []Argument) (Match, error) {
	parameters := object.Routine.Parameters
	refuse := func(format string, args ...any) (Match, error) {
		return Match{}, sqlerr.New(sqlerr.Invalid, format+" for %s %s", append(args, object.Kind, object.Name+object.Signature)...)
	}
	match := Match{Object: object, Args: make([]expr.Expr, len(parameters))}
	for given, arg := range args {
		i := given
		if arg.Name != "" {
			i = position(parameters, arg.Name)
		}
		switch {
		case arg.Name != "" && slices.ContainsFunc(args[:given], func(a Argument) bool { return a.Name == arg.Name }):
			return refuse("argument %s is given twice", arg.Name)
		case object.Routine.Variadic && (i < 0 || i >= len(parameters)):
			match.Extra, match.cost = append(match.Extra, given), match.cost+extraCost
			continue
		case i < 0:
			return refuse("there is no argument %s", arg.Name)
		case i >= len(parameters):
			return refuse("too many arguments")
		case match.Args[i] != nil:
			return refuse("argument %s is given twice", arg.Name)
		}
		cast, err := expr.Cast(arg.Value, parameters[i].Type)
		if err != nil {
			return refuse("invalid argument types %s", typesOf(args))
		}
		match.Args[i] = cast
		match.cost += castCost(arg.Value.ResultType().Kind, parameters[i].Type.Kind)
	}
	for i, parameter := range parameters {
		if match.Args[i] == nil && parameter.Default == "" {
			return refuse("not enough arguments: %s is missing", parameter.Name)
		}
	}
	return match, nil
}

const (
	tier = 100
	// extraCost puts "..." after any parameter that an argument can be cast to.
	extraCost = 6 * tier
)

// castCost ranks a cast by how much of the value's meaning it keeps. The order of the kinds settles ties.
func castCost(from, to vector.Kind) int {
	isNumeric := func(kind vector.Kind) bool { return kind == vector.Number || kind == vector.Float }
	switch {
	case from == to:
		return 0
	case isNumeric(from) && isNumeric(to), (from.IsTimestamp() || from == vector.Date) && to.IsTimestamp():
		return tier + int(to)
	case to == vector.Variant:
		return 2 * tier
	case to == vector.Varchar:
		return 3 * tier
	case to == vector.Boolean:
		return 5 * tier
	default:
		return 4*tier + int(to)
	}
}
