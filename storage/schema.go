package storage

import (
	"encoding/json"
	"math"
	"slices"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/storage/block"
	"github.com/dyntab/dyntab/storage/rowsort"
)

// RowID is the field of a Read that yields the id of each row, as a NUMBER(38,0).
const RowID uint32 = math.MaxUint32

// rowIDColumn is stored after a table's own columns, whose ids start at 1.
var rowIDColumn = Column{ID: 0, Type: vector.IntegerType}

// Column is a stored column.
type Column = block.Column

// Schema is the shape of a stored table.
type Schema struct {
	Columns []Column
	// Key lists the columns that rows are kept in order of.
	Key []uint32
	// Derived says that a row's id is a hash of its Identity columns, and that
	// the table is changed by Apply. Otherwise rows are numbered as they are inserted.
	Derived bool
	// Identity is either all the columns, or some of the key's in which no two rows agree.
	Identity []uint32
	// Timestamped says that each row has a CommitTime.
	Timestamped bool `json:",omitzero"`
}

func (s Schema) position(id uint32) int {
	return slices.IndexFunc(s.Columns, func(c Column) bool { return c.ID == id })
}

func (s Schema) positions(ids []uint32) []int {
	positions := make([]int, len(ids))
	for i, id := range ids {
		positions[i] = s.position(id)
	}
	return positions
}

func (s Schema) layout() *rowsort.Layout {
	return &rowsort.Layout{Columns: append(slices.Clip(s.Columns), rowIDColumn), Key: append(s.positions(s.Key), len(s.Columns))}
}

// columns returns the columns behind the fields of a Read.
func (s Schema) columns(fields []uint32) ([]Column, error) {
	columns := make([]Column, len(fields))
	for i, field := range fields {
		switch position := s.position(field); {
		case field == RowID:
			columns[i] = rowIDColumn
		case field == CommitTime:
			columns[i] = commitTimeColumn
		case position < 0:
			return nil, errColumnDropped
		default:
			columns[i] = s.Columns[position]
		}
	}
	return columns, nil
}

// following returns s as the successor of old: a column that both have keeps its default.
func (s Schema) following(old Schema) (Schema, error) {
	s.Columns = slices.Clone(s.Columns)
	for i, column := range s.Columns {
		position := old.position(column.ID)
		if position < 0 {
			continue
		}
		was, is := old.Columns[position].Type, column.Type
		if was.Kind != is.Kind || is.Kind == vector.Number && was.Scale != is.Scale {
			return s, sqlerr.New(sqlerr.Unsupported, "changing the type of a column from %s to %s is not supported", was, is)
		}
		s.Columns[i].Default = old.Columns[position].Default
	}
	if slices.Contains(s.positions(slices.Concat(s.Key, s.Identity)), -1) || s.position(rowIDColumn.ID) >= 0 {
		return s, sqlerr.New(sqlerr.Internal, "internal error: the table's key and columns do not agree")
	}
	return s, nil
}

func (s Schema) equal(other Schema) bool {
	return s.Derived == other.Derived && s.Timestamped == other.Timestamped && slices.Equal(s.Key, other.Key) && slices.Equal(s.Identity, other.Identity) &&
		slices.EqualFunc(s.Columns, other.Columns, func(a, b Column) bool { return a.ID == b.ID && a.Type == b.Type })
}

// savedSchema is a Schema in JSON, which could not hold every default as it is.
type savedSchema struct {
	Schema
	Defaults []byte `json:",omitempty"`
}

func (s Schema) encode() ([]byte, error) {
	saved := savedSchema{Schema: s}
	saved.Columns = slices.Clone(s.Columns)
	for i, column := range s.Columns {
		if column.Default != nil {
			saved.Defaults, saved.Columns[i].Default = block.AppendField(saved.Defaults, column.ID, *column.Default), nil
		}
	}
	return json.Marshal(saved)
}

func decodeSchema(data []byte) (Schema, error) {
	var saved savedSchema
	if err := json.Unmarshal(data, &saved); err != nil {
		return Schema{}, sqlerr.New(sqlerr.Corrupt, "the database is damaged: reading a table's schema: %w", err)
	}
	for i, column := range saved.Columns {
		if value, ok := block.Field(saved.Defaults, column); ok {
			saved.Columns[i].Default = &value
		}
	}
	return saved.Schema, nil
}
