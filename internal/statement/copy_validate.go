package statement

import (
	"errors"
	"fmt"

	"github.com/dyntab/dyntab/internal/load"
	"github.com/dyntab/dyntab/internal/stage"
	"github.com/dyntab/dyntab/internal/vector"
)

// validate carries out VALIDATION_MODE, which loads nothing.
func (l *loader) validate() (*Result, error) {
	var wanted int
	if _, err := fmt.Sscanf(l.validation, "RETURN_%d_ROWS", &wanted); err == nil && wanted > 0 {
		return l.firstRows(wanted)
	}
	if _, err := oneOf("RETURN_ERRORS", "RETURN_ALL_ERRORS", "RETURN_n_ROWS")("VALIDATION_MODE", l.validation); err != nil {
		return nil, err
	}
	l.limit, l.force = errorLimit{}, l.force || l.validation == "RETURN_ALL_ERRORS"
	faults := reportOf("ERROR, FILE, LINE NUMBER, COLUMN_NAME, ROW_NUMBER NUMBER")
	files, err := l.newFiles()
	for i := 0; i < len(files) && err == nil; i++ {
		_, err = l.load(files[i], func(*vector.Batch) error { return nil }, func(fault load.Fault) {
			faults.add(fault.Err, l.site.label+files[i].Path, unlessZero(fault.Line), unlessZero(fault.Column), unlessZero(fault.Number))
		})
	}
	return faults.result(), err
}

// errEnough ends a pass that has found what it was for.
var errEnough = errors.New("enough has been read")

func (l *loader) firstRows(wanted int) (*Result, error) {
	shown := &report{}
	var types []vector.Type
	for _, column := range l.table.Table.Columns {
		shown.columns, types = append(shown.columns, Column{Name: column.Name, Type: column.Type}), append(types, column.Type)
	}
	shown.rows = vector.NewBatch(types)
	err := l.site.each(l.x.ctx, func(file stage.Info) error {
		return l.site.read(file.Path, func(opened *stage.Reader, input load.Input) error {
			before := shown.rows.Len()
			return l.source.read(opened.Info, input, func(rows *load.Rows) error {
				if len(rows.Faults) > 0 && before+rows.Faults[0].Number <= wanted {
					return rows.Faults[0].Err
				}
				if shown.rows.AppendBatch(rows.Slice(0, min(rows.Len(), wanted-shown.rows.Len()))); shown.rows.Len() == wanted {
					return errEnough
				}
				return nil
			})
		})
	})
	return shown.result(), unlessEnough(err)
}

func unlessEnough(err error) error {
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}
