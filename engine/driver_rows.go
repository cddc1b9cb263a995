package engine

import (
	"cmp"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"io"
	"reflect"
)

// driverRows is Rows as database/sql wants them.
type driverRows struct {
	rows    *Rows
	columns []Column
}

var _ interface {
	driver.RowsColumnTypeDatabaseTypeName
	driver.RowsColumnTypeLength
	driver.RowsColumnTypePrecisionScale
	driver.RowsColumnTypeScanType
} = driverRows{}

func (r driverRows) Close() error { return r.rows.Close() }

func (r driverRows) Columns() []string {
	names := make([]string, len(r.columns))
	for i, column := range r.columns {
		names[i] = column.Name
	}
	return names
}

func (r driverRows) Next(row []driver.Value) error {
	if !r.rows.Next() {
		return cmp.Or(r.rows.Err(), io.EOF)
	}
	for i := range row {
		switch value := r.rows.Value(i).(type) {
		case Decimal:
			row[i] = string(value)
		case json.RawMessage:
			row[i] = []byte(value)
		default:
			row[i] = value
		}
	}
	return nil
}

func (r driverRows) ColumnTypeDatabaseTypeName(i int) string { return r.columns[i].Type }

func (r driverRows) ColumnTypeLength(i int) (length int64, ok bool) {
	return int64(r.columns[i].Length), r.columns[i].Length > 0
}

func (r driverRows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	column := r.columns[i]
	if column.Type != "NUMBER" {
		return 0, 0, false
	}
	return int64(column.Precision), int64(column.Scale), true
}

// ColumnTypeScanType gives types that can hold NULL, since any column of a result may.
func (r driverRows) ColumnTypeScanType(i int) reflect.Type {
	switch column := r.columns[i]; column.Type {
	case "BOOLEAN":
		return reflect.TypeFor[sql.NullBool]()
	case "NUMBER":
		if column.Scale == 0 {
			return reflect.TypeFor[sql.NullInt64]()
		}
		return reflect.TypeFor[sql.NullString]()
	case "FLOAT":
		return reflect.TypeFor[sql.NullFloat64]()
	case "VARCHAR":
		return reflect.TypeFor[sql.NullString]()
	case "BINARY", "VARIANT", "OBJECT", "ARRAY":
		return reflect.TypeFor[[]byte]()
	case "DATE", "TIME", "TIMESTAMP_NTZ", "TIMESTAMP_LTZ", "TIMESTAMP_TZ":
		return reflect.TypeFor[sql.NullTime]()
	default:
		return reflect.TypeFor[any]()
	}
}
