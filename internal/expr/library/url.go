package library

import (
	"regexp"
	"strings"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/expr/typed"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/variant"
)

// urlParts names its groups after the keys of the result. Unlike net/url it neither decodes nor refuses odd characters.
var urlParts = regexp.MustCompile(`(?s)^(?P<scheme>[A-Za-z][A-Za-z0-9+.-]*):` +
	`(?://(?P<host>[^/?#]*?)(?::(?P<port>\d+))?(?:/(?P<path>[^?#]*))?|(?P<path>[^?#]*))` +
	`(?:\?(?P<query>[^#]*))?(?:#(?P<fragment>.*))?$`)

func addURLs(lib *expr.Library) {
	lib.Define("PARSE_URL", typed.Func2(typed.Text, typed.Bool.Or(expr.False), typed.Object, parseURL))
}

func parseURL(url string, permissive bool) (variant.Value, error) {
	const fault = "scheme not specified"
	found := match(urlParts.FindStringSubmatchIndex(url))
	if found == nil && permissive {
		return variant.Object(variant.Field{Key: "error", Value: variant.String(fault)})
	} else if found == nil {
		return variant.Absent, sqlerr.New(sqlerr.Data, "error parsing URL '%s': %s", inCharacters.left(url, 80), fault)
	}
	parts := map[string]variant.Value{"parameters": variant.Null}
	for group, key := range urlParts.SubexpNames()[1:] {
		if start, end, ok := found.span(group + 1); ok {
			parts[key] = variant.String(url[start:end])
		} else if parts[key] == variant.Absent {
			parts[key] = variant.Null
		}
	}
	if query := parts["query"]; query != variant.Null {
		parts["parameters"] = queryParameters(query.Text())
	}
	return variant.ObjectOf(parts), nil
}

// queryParameters keeps the last value of a repeated key.
func queryParameters(query string) variant.Value {
	parameters := map[string]variant.Value{}
	for pair := range tokens(query, "&") {
		key, value, hasValue := strings.Cut(pair, "=")
		if parameters[key] = variant.Null; hasValue {
			parameters[key] = variant.String(value)
		}
	}
	return variant.ObjectOf(parameters)
}
