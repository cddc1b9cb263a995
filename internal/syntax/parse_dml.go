package syntax

import "github.com/dyntab/dyntab/internal/sqlerr"

func (p *parser) insert(at Place) Statement {
	insert := &Insert{Place: at, Overwrite: p.accept("OVERWRITE")}
	if p.at("ALL") || p.at("FIRST") {
		p.unsupported("multi-table INSERT (INSERT " + p.peek().text + ")")
	}
	p.expect("INTO")
	insert.Table = p.name()
	insert.Columns = p.optionalColumns()
	if !p.peek().in(queryStarters) && !p.at("(") {
		p.expected("VALUES or a query")
	}
	insert.Source = p.query()
	p.refuse("ON DUPLICATE KEY UPDATE", "ON CONFLICT", "RETURNING")
	return insert
}

func (p *parser) target() *Table { return &Table{Name: p.name(), Alias: p.aliasName()} }

func (p *parser) update(at Place) Statement {
	update := &Update{Place: at, Target: p.target(), Set: p.assignments()}
	if p.accept("FROM") {
		update.From = list(p, p.joins)
	}
	update.Where = p.optionalExpr("WHERE")
	return update
}

func (p *parser) assignments() []Assignment {
	p.expect("SET")
	return list(p, func() Assignment {
		column := p.name()
		p.expect("=")
		return Assignment{Column: column, Value: p.value()}
	})
}

func (p *parser) delete(at Place) Statement {
	p.expect("FROM")
	statement := &Delete{Place: at, Target: p.target()}
	if p.accept("USING") {
		statement.Using = list(p, p.joins)
	}
	statement.Where = p.optionalExpr("WHERE")
	return statement
}

func (p *parser) merge(at Place) Statement {
	p.expect("INTO")
	merge := &Merge{Place: at, Target: p.target()}
	p.expect("USING")
	merge.Source = p.suffixedTable()
	p.expect("ON")
	merge.On = p.expr()
	exhausted := map[bool]bool{} // by whether the clause is for rows with no match
	for len(merge.Clauses) == 0 || p.at("WHEN") {
		clause := p.mergeClause()
		unmatched := clause.Action == MergeInsert
		if exhausted[unmatched] {
			p.fail(clause.Place, sqlerr.Invalid, "unreachable MERGE clause: a clause with no AND must be the last of its kind")
		}
		exhausted[unmatched] = clause.Condition == nil
		merge.Clauses = append(merge.Clauses, clause)
	}
	return merge
}

func (p *parser) mergeClause() MergeClause {
	p.refuse("WHEN NOT MATCHED BY SOURCE")
	clause := MergeClause{Place: p.place()}
	p.expect("WHEN")
	unmatched := p.accept("NOT")
	p.expect("MATCHED")
	clause.Condition = p.optionalExpr("AND")
	p.expect("THEN")
	switch {
	case unmatched:
		p.expect("INSERT")
		clause.Action = MergeInsert
		if clause.AllByName = p.accept("ALL BY NAME"); !clause.AllByName {
			clause.Columns = p.mergeColumns()
			p.expect("VALUES")
			clause.Values = parenthesizedList(p, p.value)
		}
	case p.accept("DELETE"):
		clause.Action = MergeDelete
	case p.accept("UPDATE ALL BY NAME"):
		clause.AllByName = true
	case p.accept("UPDATE"):
		clause.Set = p.assignments()
	default:
		p.expected("UPDATE or DELETE")
	}
	return clause
}

// mergeColumns reads the columns to insert. A qualifier can only be the target, so it is dropped.
func (p *parser) mergeColumns() []Ident {
	if !p.at("(") {
		return nil
	}
	return parenthesizedList(p, func() Ident {
		column := p.ident()
		for p.accept(".") {
			column = p.word()
		}
		return column
	})
}

func (p *parser) truncate(at Place) Statement {
	p.accept("TABLE", "DYNAMIC TABLE")
	return &Truncate{Place: at, IfExists: p.accept("IF EXISTS"), Table: p.name()}
}
