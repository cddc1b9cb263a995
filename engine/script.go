package engine

import (
	"errors"
	"io"
	"strings"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
)

// eachStatement runs the statements of a script, up to the first that fails.
func eachStatement(script string, arguments int, run func(text string) error) error {
	if !strings.Contains(script, ";") {
		return run(script)
	}
	var sources []syntax.Source
	for splitter := syntax.NewSplitter(strings.NewReader(script)); ; {
		source, err := splitter.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		sources = append(sources, source)
	}
	switch {
	case len(sources) <= 1:
		return run(script)
	case arguments > 0:
		return sqlerr.At(sources[1].Start, sqlerr.Invalid, "arguments can be given to only one statement at a time")
	}
	for _, source := range sources {
		if err := run(source.Text); err != nil {
			return source.Locate(err)
		}
	}
	return nil
}
