package bind

import (
	"github.com/dyntab/dyntab/internal/routine"
	"github.com/dyntab/dyntab/internal/syntax"
)

// methods returns the overloads that MODEL(name)!method means.
func (s *scope) methods(call *syntax.Call) routine.Overloads {
	functions, has := s.catalog.(FunctionCatalog)
	if !has {
		panic(at(call).unsupported("calling a model here"))
	}
	overloads, err := functions.Methods(s.parts(call.Of.Model), call.Of.Version, call.Last())
	at(call).check(err)
	return overloads
}
