package statement

import (
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
)

func (x *execution) comment(statement *syntax.Comment) (*Result, error) {
	old, commented, err := x.commented(statement)
	if excused(err, statement.IfExists) {
		return succeeded(), nil
	}
	if err != nil {
		return nil, err
	}
	return succeeded(), x.commitAltered(old, commented)
}

// commented returns the object that COMMENT names, and a copy of it with the comment.
func (x *execution) commented(statement *syntax.Comment) (old, commented *catalog.Object, err error) {
	if statement.Kind != syntax.ColumnObject {
		if old, err = x.alteredObject(&syntax.Alter{Kind: statement.Kind, Name: statement.Name}); err != nil {
			return nil, nil, err
		}
		commented = old.Clone()
		commented.Comment = statement.Text
		return old, commented, nil
	}
	place := statement.Name.Place
	parts, err := x.nameParts(statement.Name)
	if err != nil {
		return nil, nil, err
	}
	last := len(parts) - 1
	if last == 0 {
		return nil, nil, sqlerr.At(place.Pos(), sqlerr.Invalid, "name the column with its table, as in T.%s", parts[0])
	}
	if old, err = x.resolve(catalog.KindTable, syntax.Name{Place: place, Parts: parts[:last]}); err != nil {
		return nil, nil, err
	}
	commented = old.Clone()
	return old, commented, setColumnComment(commented, syntax.Ident{Place: place, Name: parts[last]}, statement.Text)
}

func setColumnComment(object *catalog.Object, column syntax.Ident, text string) error {
	i, err := findColumn(object, column)
	if err == nil {
		object.Columns()[i].Comment = text
	}
	return err
}
