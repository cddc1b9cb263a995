package statement

import (
	"context"
	"errors"
	"slices"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/load"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/stage"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner"
	"github.com/dyntab/dyntab/planner/bind"
	"github.com/dyntab/dyntab/planner/plan"
)

// rowSource turns files into rows of a loader's table.
type rowSource interface {
	// read passes on rows that have all the table's columns.
	read(file stage.Info, input load.Input, emit func(*load.Rows) error) error
	// loadAll writes the rows of the files, and returns a load for each.
	loadAll(files []stage.Info, w *tableWriter) ([]*stage.Load, error)
}

// listedColumns returns the positions of the columns that a statement fills, in its order.
func (l *loader) listedColumns(statement *syntax.Copy) ([]int, error) {
	listed, err := columnIDs(l.table, statement.Columns)
	var positions []int
	for _, id := range listed {
		positions = append(positions, l.table.Table.IndexOfID(id))
	}
	for i := 0; len(listed) == 0 && i < len(l.table.Table.Columns); i++ {
		positions = append(positions, i)
	}
	return positions, err
}

func loadColumn(column catalog.Column) load.Column {
	return load.Column{Name: column.Name, Type: column.Type, NotNull: column.NotNull, HasDefault: column.Default != "" || column.IsIdentity()}
}

// mapping puts the fields of a file straight into columns.
type mapping struct {
	*loader
	// columns are those that a file may fill, and positions is where each is in the table.
	columns   []load.Column
	positions []int
	// metadata has the position in metadataColumns of what INCLUDE_METADATA puts in a column, by the column's position.
	metadata map[int]int
}

func (l *loader) newMapping(statement *syntax.Copy) (*mapping, error) {
	m := &mapping{loader: l, metadata: map[int]int{}}
	for _, option := range statement.Options {
		for i := 0; option.Name == "INCLUDE_METADATA" && i < max(1, len(option.List)); i++ {
			if err := m.includeMetadata(option, i); err != nil {
				return nil, err
			}
		}
	}
	listed, err := l.listedColumns(statement)
	for _, position := range listed {
		if _, taken := m.metadata[position]; !taken {
			m.columns, m.positions = append(m.columns, loadColumn(l.table.Table.Columns[position])), append(m.positions, position)
		}
	}
	return m, err
}

func (m *mapping) includeMetadata(option syntax.Option, i int) error {
	if len(option.List) == 0 || m.format.IsExact() && !m.format.MatchesByName() {
		return sqlerr.At(option.Pos(), sqlerr.Invalid, "INCLUDE_METADATA takes a list such as (name = METADATA$FILENAME), and needs MATCH_BY_COLUMN_NAME")
	}
	item := option.List[i]
	position, err := findColumn(m.table, syntax.Ident{Place: item.Place, Name: item.Name})
	if m.metadata[position] = slices.IndexFunc(metadataColumns, func(c bind.Column) bool { return c.Name == item.Value }); m.metadata[position] < 0 {
		return sqlerr.At(item.Pos(), sqlerr.NotFound, "%s is not one of the METADATA$ columns of a file", item.Value)
	}
	return err
}

func (m *mapping) loadAll(files []stage.Info, w *tableWriter) ([]*stage.Load, error) {
	return m.loadEach(files, w)
}

func (m *mapping) read(info stage.Info, input load.Input, emit func(*load.Rows) error) error {
	x := m.x
	file, err := load.Open(x.ctx, input, m.format, m.columns, load.ToTable)
	if err != nil {
		return err
	}
	kernels, err := m.kernels(file)
	if err != nil {
		return err
	}
	return file.Read(x.ctx, x.instance.library, x.env, func(rows *load.Rows) (err error) {
		read := rows.Batch
		if len(m.metadata) > 0 {
			read = x.withMetadata(rows, info)
		}
		rows.Batch = &vector.Batch{Columns: make([]*vector.Vector, len(kernels)), Weights: read.Weights}
		for position, kernel := range kernels {
			if rows.Columns[position], err = kernel(read); err == nil {
				err = checkNulls(m.table, m.table.Table.Columns[position], rows.Columns[position])
			}
			if err != nil {
				return file.Explain(err)
			}
		}
		return emit(rows)
	})
}

// kernels returns how each of the table's columns follows from a batch of a file.
func (m *mapping) kernels(file *load.File) ([]expr.Kernel, error) {
	kernels := make([]expr.Kernel, len(m.table.Table.Columns))
	for i, target := range file.Targets() {
		kernels[m.positions[target]] = func(read *vector.Batch) (*vector.Vector, error) { return read.Columns[i], nil }
	}
	for position, which := range m.metadata {
		kernels[position] = func(read *vector.Batch) (*vector.Vector, error) {
			return expr.CastVector(read.Columns[len(file.Targets())+which], m.table.Table.Columns[position].Type, m.x.env)
		}
	}
	for position := range kernels {
		if kernels[position] != nil {
			continue
		}
		value, err := m.defaultOf(position)
		if err != nil {
			return nil, err
		}
		if kernels[position], err = expr.Compile(value, nil, m.x.env); err != nil {
			return nil, err
		}
	}
	return kernels, nil
}

func (l *loader) defaultOf(position int) (expr.Expr, error) {
	column := l.table.Table.Columns[position]
	value, err := l.x.resolver().defaultOf(l.table, column)
	if value == nil || err != nil {
		return expr.Null(column.Type), err
	}
	return expr.Assign(value, column.Type, column.Name)
}

// transform makes rows by a query over the fields of files.
type transform struct {
	*loader
	statement *syntax.Copy
	// fields and query are planned for files of one type, which is that of the latest.
	planned load.Type
	fields  []load.Column
	query   *planner.Query
	// feed is what the query reads in place of the stage.
	feed func(emit func(*vector.Batch) error) error
}

func (l *loader) newTransform(statement *syntax.Copy) (*transform, error) {
	if l.format.MatchesByName() || slices.ContainsFunc(statement.Options, func(o syntax.Option) bool { return o.Name == "INCLUDE_METADATA" }) {
		return nil, sqlerr.New(sqlerr.Invalid, "MATCH_BY_COLUMN_NAME and INCLUDE_METADATA cannot be used with a SELECT")
	}
	t := &transform{loader: l, statement: statement}
	err := t.plan(l.format.Type())
	if err != nil && !l.format.IsExact() && t.plan(load.JSON) == nil {
		err = nil // The files will tell.
	}
	if err == nil && !isRowWise(t.query.Root) && (!l.limit.abort || l.validation != "") {
		err = sqlerr.New(sqlerr.Unsupported, "a COPY whose SELECT joins, groups, sorts or limits rows cannot tell which row is at fault, "+
			"so it is not supported in a pipe, with VALIDATION_MODE, or with an ON_ERROR other than ABORT_STATEMENT")
	}
	return t, err
}

// isRowWise reports whether each row of a plan's result comes from one record alone.
func isRowWise(root plan.Node) bool {
	rowWise, sources := true, 0
	plan.Walk(root, func(node plan.Node) {
		switch node.(type) {
		case *plan.Project, *plan.Filter, *plan.Expand:
		case *plan.External:
			sources++
		default:
			rowWise = false
		}
	})
	return rowWise && sources == 1
}

// fedResolver gives a transform's query its feed.
type fedResolver struct {
	resolver
	t *transform
}

// Files implements bind.FileCatalog.
func (r fedResolver) Files(ref *syntax.Files, star bool) (*bind.Relation, error) {
	if ref != r.t.statement.From {
		return r.resolver.Files(ref, star)
	}
	return fileRelation(ref, r.t.fields, func(_ context.Context, emit func(*vector.Batch) error) error { return r.t.feed(emit) }), nil
}

func (t *transform) plan(fileType load.Type) error {
	if fileType == t.planned {
		return nil
	}
	listed, err := t.listedColumns(t.statement)
	if err != nil {
		return err
	}
	width := t.statement.From.Positions
	if width == 0 {
		width = len(listed) // for SELECT *
	}
	if t.fields = positionalColumns(fileType, width); fileType == load.CSV {
		t.typeBareFields(listed)
	}
	planning := t.x.planning()
	planning.Catalog = fedResolver{t.x.resolver(), t}
	insert := &syntax.Insert{Columns: t.statement.Columns, Source: t.statement.Query}
	if t.query, err = planner.PlanInsert(insert, t.x.resolver().relationOf(t.table), planning); err != nil {
		t.planned = ""
		return err
	}
	t.planned = fileType
	return nil
}

// typeBareFields reads a field that goes to a column as it is, and nowhere else, as a plain COPY
// would. So the format's options apply to it, and an error names its column.
func (t *transform) typeBareFields(listed []int) {
	body, is := t.statement.Query.Body.(*syntax.Select)
	if !is || len(body.From) != 1 || body.From[0] != syntax.TableRef(t.statement.From) || len(body.Items) != len(listed) || body.Where != nil {
		return
	}
	uses := map[int]int{}
	syntax.Walk(t.statement.Query, func(node syntax.Node) bool {
		if field, is := node.(*syntax.ColumnPosition); is {
			uses[field.Index]++
		}
		return true
	})
	for i, item := range body.Items {
		if field, is := item.Expr.(*syntax.ColumnPosition); is && uses[field.Index] == 1 && field.Index >= 1 && field.Index <= len(t.fields) {
			t.fields[field.Index-1] = loadColumn(t.table.Table.Columns[listed[i]])
		}
	}
}

func (t *transform) planFor(input load.Input) error {
	fileType, err := t.format.TypeOf(input)
	if err != nil {
		return err
	}
	return t.plan(fileType)
}

func (t *transform) read(info stage.Info, input load.Input, emit func(*load.Rows) error) error {
	x, rowWise := t.x, isRowWise(t.query.Root)
	if rowWise {
		if err := t.planFor(input); err != nil {
			return err
		}
	}
	file, err := load.Open(x.ctx, input, t.format, t.fields, load.ByPosition)
	if err != nil {
		return err
	}
	return file.Read(x.ctx, x.instance.library, x.env, func(rows *load.Rows) error {
		if rows.Batch = x.withMetadata(rows, info); rowWise {
			if err := t.apply(file, rows); err != nil {
				return err
			}
		}
		return emit(rows)
	})
}

// apply replaces records by the query's rows for them, and those that it fails on by faults.
func (t *transform) apply(file *load.File, rows *load.Rows) error {
	records, places := rows.Batch, rows.Places
	var made []*vector.Batch
	rows.Places = nil
	err := load.Sift(0, records.Len(), func(start, end int) error {
		some, err := t.run(records.Slice(start, end))
		if err == nil {
			made, rows.Places = append(made, some...), append(rows.Places, places[start:end]...)
		}
		return err
	}, func(row int, err error) error {
		if !errors.Is(err, sqlerr.Data) || row >= len(places) {
			return err
		}
		if rows.AddFault(file.Fault(places[row], err)); t.limit.abort {
			return errEnough
		}
		return nil
	})
	var types []vector.Type
	for _, column := range t.table.Table.Columns {
		types = append(types, column.Type)
	}
	rows.Batch = vector.Concat(types, made)
	return unlessEnough(err)
}

func (t *transform) run(records *vector.Batch) (made []*vector.Batch, err error) {
	if records.Len() == 0 {
		return nil, nil
	}
	t.feed = func(emit func(*vector.Batch) error) error { return emit(records) }
	err = t.x.run(t.query, func(batch *vector.Batch) error {
		made = append(made, batch)
		return (&tableWriter{table: t.table}).checkNulls(batch)
	})
	return made, err
}

// loadAll runs a query that is not row-wise once, over all the files.
func (t *transform) loadAll(files []stage.Info, w *tableWriter) (loads []*stage.Load, err error) {
	if isRowWise(t.query.Root) {
		return t.loadEach(files, w)
	}
	if err := t.site.read(files[0].Path, func(_ *stage.Reader, input load.Input) error { return t.planFor(input) }); err != nil {
		return nil, err
	}
	t.feed = func(emit func(*vector.Batch) error) error {
		loads = nil
		for _, file := range files {
			outcome, err := t.load(file, emit, nil)
			if err != nil {
				return err
			}
			loads = append(loads, outcome)
		}
		return nil
	}
	err = t.x.run(t.query, w.insert)
	return loads, err
}
