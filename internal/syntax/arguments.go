package syntax

import (
	"slices"
	"strings"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

// ParseWithArguments is Parse for a statement that is given arguments, each with a name or "".
// It numbers each :name as the argument of that name, and refuses an argument that nothing uses.
func ParseWithArguments(text string, names []string) (Statement, error) {
	return parse(text, func(p *parser) Statement {
		statement := p.wholeStatement()
		used := make([]bool, len(names))
		for _, parameter := range p.parameters {
			if parameter.Name != "" {
				if i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, parameter.Name) }); i >= 0 {
					parameter.Index, parameter.Name = i+1, ""
				}
			}
			if parameter.Index >= 1 && parameter.Index <= len(used) {
				used[parameter.Index-1] = true
			}
		}
		switch i := slices.Index(used, false); {
		case i >= 0 && names[i] != "":
			p.fail(Place{}, sqlerr.Invalid, "the statement has no parameter for the argument named %s", names[i])
		case i >= 0:
			p.fail(Place{}, sqlerr.Invalid, "the statement has no parameter for argument %d", i+1)
		}
		return statement
	})
}

func (p *parser) noted(parameter *Parameter) *Parameter {
	p.parameters = append(p.parameters, parameter)
	return parameter
}
