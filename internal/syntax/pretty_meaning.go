package syntax

import (
	"fmt"
	"reflect"
	"strings"
)

// inspect calls visit with each value in a tree, parents first, and enters those for which it returns true.
// Unlike Walk it needs no list of the kinds of node, so it cannot miss a new one.
func inspect(tree any, visit func(any) bool) {
	value := reflect.ValueOf(tree)
	if !value.IsValid() || value.Kind() == reflect.Pointer && value.IsNil() {
		visit(nil)
		return
	}
	if !visit(tree) {
		return
	}
	switch value = reflect.Indirect(value); value.Kind() {
	case reflect.Struct:
		for i := range value.NumField() {
			if field := value.Field(i); field.CanInterface() {
				inspect(field.Interface(), visit)
			}
		}
	case reflect.Slice:
		for i := range value.Len() {
			inspect(value.Index(i).Interface(), visit)
		}
	}
}

// namedByText reports whether the item's column gets its name from the item's source text.
func namedByText(item SelectItem) bool {
	switch item.Expr.(type) {
	case *ColumnRef, *Star:
		return false
	}
	return item.Alias == ""
}

// meaning spells out a tree without what layout may change: positions, and source text that names no column.
// If a subquery was moved, it is spelled as if it were back in its place.
func meaning(statement Statement, moved hoisted) string {
	var out strings.Builder
	var visit func(any) bool
	instead := func(parts ...any) bool {
		inspect(parts, visit)
		return false
	}
	visit = func(node any) bool {
		switch n := node.(type) {
		case Place:
			return false
		case *Query:
			bare := *n
			bare.Text, bare.With = "", moved.without(n.With)
			return instead(bare)
		case *Fragment:
			return instead(n.Expr)
		case Fragment:
			return instead(n.Expr)
		case SelectItem:
			if namedByText(n) {
				return instead(n.Expr, "", strings.ToUpper(n.Text))
			}
			return instead(n.Expr, n.Alias)
		case *Table:
			if len(n.Parts) == 1 && n.Last() == moved.name {
				alias := Alias{Name: moved.alias, Columns: n.Alias.Columns}
				inspect(&DerivedTable{Query: moved.query, Alias: alias}, visit)
				return false
			}
		}
		switch value := reflect.Indirect(reflect.ValueOf(node)); value.Kind() {
		case reflect.Struct:
			fmt.Fprintf(&out, "%T ", node)
		case reflect.Slice:
			fmt.Fprintf(&out, "[%d] ", value.Len())
		case reflect.Invalid:
			out.WriteString("nil ")
		default:
			fmt.Fprintf(&out, "%#v ", value)
		}
		return true
	}
	inspect(statement, visit)
	return out.String()
}
