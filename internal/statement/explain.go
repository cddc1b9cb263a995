package statement

import (
	"strings"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/statement/metadata"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/planner"
	"github.com/dyntab/dyntab/planner/matrix"
	"github.com/dyntab/dyntab/planner/plan"
)

func (x *execution) explain(statement *syntax.Explain) (*Result, error) {
	query, err := x.explained(statement)
	if err == nil {
		err = x.checkExplainable(query)
	}
	if err != nil {
		return nil, err
	}
	if !statement.Refresh {
		lines := newReport("plan")
		for line := range strings.Lines(plan.Format(query.Root)) {
			lines.add(strings.TrimSuffix(line, "\n"))
		}
		return lines.result(), nil
	}
	operators := newReport(matrix.ExplainColumns...)
	for _, texts := range matrix.Explain(x.usesOf(query)) {
		row := metadata.Record{}
		for i, text := range texts {
			row[matrix.ExplainColumns[i]] = text
		}
		operators.addRecord(row)
	}
	return operators.result(), nil
}

func (x *execution) explained(statement *syntax.Explain) (*planner.Query, error) {
	if statement.Query != nil {
		return planner.Plan(statement.Query, x.planning())
	}
	table, err := x.find(catalog.KindDynamicTable, statement.DynamicTable)
	if err != nil {
		return nil, err
	}
	return x.planDynamic(table)
}
