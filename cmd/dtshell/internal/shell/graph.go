package shell

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// pipeline holds the dynamic tables and what they read, by qualified name.
type pipeline map[string]*stage

type stage struct {
	// label is the name, without the part that all the names share.
	label string
	// facts are a dynamic table's mode and lag. A source has none.
	facts     string
	readers   []string
	hasInputs bool
}

func (s *Shell) graph(ctx context.Context, style string) error {
	mermaid := strings.EqualFold(style, "mermaid")
	if style != "" && !mermaid {
		return errUsage
	}
	rows, err := texts(ctx, s.conn, `SHOW DYNAMIC TABLES IN ACCOUNT ->>
		SELECT g.qualified_name, g.inputs, t."refresh_mode", t."target_lag", t."scheduling_state"
		FROM $1 t JOIN TABLE(INFORMATION_SCHEMA.DYNAMIC_TABLE_GRAPH_HISTORY()) g
		ON g.database_name = t."database_name" AND g.schema_name = t."schema_name" AND g.name = t."name"
		WHERE g.valid_to IS NULL ORDER BY 1`)
	if err != nil {
		return err
	}
	p, err := newPipeline(rows)
	switch {
	case err != nil:
		return err
	case mermaid:
		return s.say("graph", p.mermaid())
	case len(p) == 0:
		return s.say("graph", "There are no dynamic tables.")
	}
	return s.say("graph", p.tree())
}

func newPipeline(rows [][]string) (pipeline, error) {
	p := pipeline{}
	at := func(name string) *stage {
		if p[name] == nil {
			p[name] = &stage{label: name}
		}
		return p[name]
	}
	for _, row := range rows {
		name, mode, lag, state := row[0], row[2], row[3], row[4]
		var inputs []struct{ Name string }
		if err := json.Unmarshal([]byte(row[1]), &inputs); err != nil {
			return nil, fmt.Errorf("the inputs of %s: %w", name, err)
		}
		table := at(name)
		table.facts, table.hasInputs = mode, len(inputs) > 0
		if lag != "" {
			table.facts += ", lag " + lag
		}
		if state == "SUSPENDED" {
			table.facts += ", suspended"
		}
		for _, input := range inputs {
			at(input.Name).readers = append(at(input.Name).readers, name)
		}
	}
	p.shortenLabels()
	return p, nil
}

func (p pipeline) names() []string { return slices.Sorted(maps.Keys(p)) }

// shortenLabels drops the database, and then the schema, if every stage has the same.
func (p pipeline) shortenLabels() {
	for range 2 {
		qualifiers := map[string]bool{}
		for _, stage := range p {
			qualifier, _, found := strings.Cut(stage.label, ".")
			if qualifiers[qualifier] = true; !found || len(qualifiers) > 1 {
				return
			}
		}
		for _, stage := range p {
			_, stage.label, _ = strings.Cut(stage.label, ".")
		}
	}
}

// tree draws each source with its readers below it. A table with several inputs is drawn in full under the first.
func (p pipeline) tree() string {
	var lines []string
	drawn := map[string]bool{}
	var draw func(name, branch, trunk string)
	draw = func(name, branch, trunk string) {
		stage := p[name]
		line := branch + stage.label
		if drawn[name] {
			lines = append(lines, line+"  (see above)")
			return
		}
		if drawn[name] = true; stage.facts != "" {
			line += "  [" + stage.facts + "]"
		}
		lines = append(lines, line)
		for i, reader := range stage.readers {
			if i < len(stage.readers)-1 {
				draw(reader, trunk+"├─▶ ", trunk+"│   ")
			} else {
				draw(reader, trunk+"└─▶ ", trunk+"    ")
			}
		}
	}
	for _, name := range p.names() {
		if !p[name].hasInputs {
			draw(name, "", "")
		}
	}
	return strings.Join(lines, "\n")
}

var mermaidEscaper = strings.NewReplacer(`"`, "#quot;", "#", "#35;", "<", "#lt;", ">", "#gt;", "\n", " ")

func (p pipeline) mermaid() string {
	names := p.names()
	lines := []string{"flowchart LR"}
	for i, name := range names {
		if label := mermaidEscaper.Replace(p[name].label); p[name].facts == "" {
			lines = append(lines, fmt.Sprintf(`  n%d[("%s")]`, i, label))
		} else {
			lines = append(lines, fmt.Sprintf(`  n%d["%s<br>%s"]`, i, label, p[name].facts))
		}
	}
	for i, name := range names {
		for _, reader := range p[name].readers {
			lines = append(lines, fmt.Sprintf("  n%d --> n%d", i, slices.Index(names, reader)))
		}
	}
	return strings.Join(lines, "\n")
}
