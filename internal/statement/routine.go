package statement

import (
	"slices"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/routine"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/udf"
	"github.com/dyntab/dyntab/planner"
)

var routineOptions = map[string]option{"LOG_LEVEL": property(anyText), "TRACE_LEVEL": property(anyText)}

func (x *execution) createRoutine(statement *syntax.CreateRoutine) (*Result, error) {
	return x.create(catalogKind(statement.Kind), &statement.Creation, func(c creation) (err error) {
		if c.object.Routine, err = routine.Define(statement); err != nil {
			return err
		}
		if err := x.checkLanguage(statement); err != nil {
			return err
		}
		if problem := misfit(statement); problem != "" {
			return sqlerr.At(statement.Pos(), sqlerr.Invalid, "%s", problem)
		}
		for _, parameter := range c.object.Routine.Parameters {
			if _, err := x.defaultArgument(c.object, parameter); err != nil {
				return sqlerr.Explain(inOtherText(err, "the default"), "argument "+parameter.Name)
			}
		}
		options, err := x.takeHandlerClauses(c.object.Routine, statement.Options)
		if err != nil {
			return err
		}
		if err := x.setOptions(c.object, options); err != nil {
			return err
		}
		if err := x.keepImports(c.object); err != nil {
			return err
		}
		body, err := x.checkBody(c, statement)
		if err != nil {
			return err
		}
		if c.altered != nil {
			c.object.Created = c.altered.Created
			return x.commitAltered(c.altered, c.object)
		}
		return x.commitEdit(func(edit *catalog.Edit) error {
			if err := c.apply(edit); err != nil || body == nil || !x.readsDynamicTable(body) {
				return err
			}
			return x.instance.checkAcyclic(edit.Snapshot, c.object)
		})
	})
}

// misfit says which parts of a routine's header do not go together, if any.
func misfit(s *syntax.CreateRoutine) string {
	isFunction, isSQL := s.Kind == syntax.FunctionObject, s.Language == "SQL"
	switch {
	case !isFunction && s.Memoizable:
		return "a procedure cannot be MEMOIZABLE"
	case !isFunction && (s.Variadic || slices.ContainsFunc(s.Parameters, func(p syntax.RoutineParameter) bool { return p.Constant })):
		return `a procedure takes neither CONSTANT nor "..."`
	case !isFunction:
		return ""
	case s.AsCaller:
		return "a function cannot EXECUTE AS CALLER"
	case (s.Aggregate || s.Window) && s.Returns == nil:
		return "an aggregate or window function cannot return a table"
	case s.Window && s.Strict:
		return "a window function cannot be STRICT"
	case isSQL && (s.Aggregate || s.Window || s.Variadic):
		return `AGGREGATE, WINDOW and "..." are not supported in LANGUAGE SQL`
	case isSQL && s.Strict:
		return "STRICT is not supported for a SQL function: test for NULL in its body"
	case isSQL && s.Returns == nil && len(s.Columns) == 0:
		return "a SQL table function must declare its columns"
	default:
		return ""
	}
}

// takeHandlerClauses moves HANDLER and its like into a definition, and returns the other options.
func (x *execution) takeHandlerClauses(defined *catalog.Routine, options []syntax.Option) (others []syntax.Option, err error) {
	texts := map[string]*string{"HANDLER": &defined.Handler, "RUNTIME_VERSION": &defined.RuntimeVersion}
	lists := map[string]*[]string{"PACKAGES": &defined.Packages, "IMPORTS": &defined.Imports}
	for _, option := range options {
		switch text, list := texts[option.Name], lists[option.Name]; {
		case text == nil && list == nil:
			others = append(others, option)
		case !slices.Contains(handlerClauses[defined.Language], option.Name):
			return nil, sqlerr.At(option.Pos(), sqlerr.Invalid, "LANGUAGE %s takes no %s", defined.Language, option.Name)
		case text != nil:
			if *text, err = x.optionText(option); err != nil {
				return nil, err
			}
		case option.List == nil:
			return nil, sqlerr.At(option.Pos(), sqlerr.Invalid, "%s takes a list in parentheses", option.Name)
		default:
			for _, item := range option.List {
				value, err := x.optionText(item)
				if err != nil {
					return nil, err
				}
				*list = append(*list, value)
			}
		}
	}
	return others, nil
}

// checkBody validates a routine's body or handler. For a SQL function it returns what the body depends on.
func (x *execution) checkBody(c creation, statement *syntax.CreateRoutine) (*planner.Query, error) {
	object := c.object
	if statement.Language != "SQL" {
		function, err := x.load(object)
		if err != nil {
			return nil, err
		}
		object.Routine.Traits, err = function.Runtime.Check(x.ctx, function)
		return nil, function.Blame(x.ctx, err)
	}
	if object.Kind == catalog.KindProcedure {
		_, err := syntax.ParseBlock(statement.Body.Text)
		if err != nil {
			return nil, statement.Body.Locate(err)
		}
		return nil, nil
	}
	planning := x.asOwnerOf(object).planningIn(x.catalog.ContextOf(object, catalog.Context{}))
	planning.Parameters = nil
	body, err := planner.CheckFunction(udf.New(object, nil), planning)
	if err != nil {
		return nil, sqlerr.Locate(err, statement.Body.Start)
	}
	for _, earlier := range []*catalog.Object{c.replaced, c.altered} {
		if earlier != nil && dependsOn(body, earlier.ID) {
			return nil, sqlerr.At(statement.Name.Pos(), sqlerr.Invalid, "function %s would call itself, and recursion is not supported", object.Name)
		}
	}
	return body, nil
}

// defaultArgument binds the default of a parameter as the routine's owner reads it. It is nil if there is none.
func (x *execution) defaultArgument(object *catalog.Object, parameter catalog.Parameter) (expr.Expr, error) {
	if parameter.Default == "" {
		return nil, nil
	}
	parsed, err := syntax.ParseExpr(parameter.Default)
	if err != nil {
		return nil, err
	}
	planning := x.asOwnerOf(object).planningIn(x.catalog.ContextOf(object, catalog.Context{}))
	planning.Variable, planning.Parameters = nil, nil
	bound, err := planner.BindExpression(parsed, nil, planning)
	if err != nil {
		return nil, err
	}
	return expr.Cast(bound, parameter.Type)
}

// routineNamed finds a routine by its name and, if it has overloads, its argument types.
func (r resolver) routineNamed(kind catalog.Kind, parts []string, name syntax.Name) (*catalog.Object, error) {
	signature, err := routine.Signature(name)
	if err != nil {
		return nil, err
	}
	overloads, err := routine.Find(r.x.catalog, r.context, kind, parts)
	if err != nil {
		return nil, err
	}
	return overloads.With(signature)
}
