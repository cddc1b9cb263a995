package statement

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dyntab/dyntab/internal/access"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/load"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
)

// optionSet is options that are taken out one by one, so that what is left is unknown. It keeps the first error.
type optionSet struct {
	values catalog.Settings
	err    error
}

func (x *execution) settingsOf(options []syntax.Option) (catalog.Settings, error) {
	settings := catalog.Settings{}
	for _, written := range options {
		items := written.List
		if items == nil {
			items = []syntax.Option{written}
		}
		settings[written.Name] = make([]string, len(items))
		for i, item := range items {
			var err error
			if settings[written.Name][i], err = x.optionText(item); err != nil {
				return nil, err
			}
		}
	}
	return settings, nil
}

// take returns an option's value in its standard spelling, or a fallback.
func (o *optionSet) take(name string, check validator, fallback string) string {
	values, given := o.values[name]
	delete(o.values, name)
	if !given {
		return fallback
	}
	if len(values) != 1 {
		o.err = cmp.Or(o.err, sqlerr.New(sqlerr.Invalid, "%s takes one value, not a list", name))
		return fallback
	}
	value, err := check(name, values[0])
	o.err = cmp.Or(o.err, err)
	return value
}

func (o *optionSet) flag(name string, fallback bool) bool {
	return o.take(name, boolean, strconv.FormatBool(fallback)) == "true"
}

func (o *optionSet) number(name string, fallback int) int64 {
	n, _ := strconv.ParseInt(o.take(name, between(0, math.MaxInt), strconv.Itoa(fallback)), 10, 64)
	return n
}

// narrow applies PATTERN and FILES.
func (o *optionSet) narrow(s *site) {
	if text := o.take("PATTERN", anyText, ""); text != "" {
		_, err := regexp.Compile(text)
		if err == nil {
			s.pattern, err = regexp.Compile("(?s)^(?:" + text + ")$")
		}
		if err != nil {
			o.err = cmp.Or(o.err, sqlerr.New(sqlerr.Invalid, "PATTERN = '%s' is not a regular expression: %w", text, err))
		}
	}
	s.names = o.values["FILES"]
	delete(o.values, "FILES")
}

// finish refuses the options that are left.
func (o *optionSet) finish(statement string) error {
	if o.err == nil && len(o.values) > 0 {
		return sqlerr.New(sqlerr.Unsupported, "option %s is not supported in %s", sortedKeys(o.values)[0], statement)
	}
	return o.err
}

// format takes the options that are left as those of a format, over some that were declared.
// If none were, which is nil, the format is detected.
func (o *optionSet) format(declared catalog.Settings) (*load.Format, error) {
	format := load.Detected()
	if declared != nil {
		format = load.Exact()
	}
	all := declared.With(o.values)
	for _, name := range sortedKeys(all) {
		o.err = cmp.Or(o.err, format.Set(name, all[name]...))
	}
	return format, cmp.Or(o.err, format.Check())
}

func checkFormat(settings catalog.Settings) error {
	_, err := new(optionSet).format(settings)
	return err
}

// fileOptions returns a statement's options over those of its stage, and apart from them the declared format, or nil.
func (r resolver) fileOptions(s *site, written []syntax.Option) (*optionSet, catalog.Settings, error) {
	name, declared := s.definition.FormatName, s.definition.Format
	var err error
	if i := slices.IndexFunc(written, func(o syntax.Option) bool { return o.Name == "FILE_FORMAT" }); i >= 0 {
		if name, declared, err = r.formatOption(written[i]); err != nil {
			return nil, nil, sqlerr.Locate(err, written[i].Pos())
		}
		written = slices.Delete(slices.Clone(written), i, i+1)
	}
	if name != nil {
		named, err := r.x.catalog.Resolve(r.context, catalog.KindFileFormat, name)
		if err != nil {
			return nil, nil, err
		}
		if err := r.x.rights.Require(access.Usage, named); err != nil {
			return nil, nil, err
		}
		declared = named.FileFormat.With(declared)
	}
	values, err := r.x.settingsOf(written)
	return &optionSet{values: values}, declared, err
}

// formatOption reads FILE_FORMAT = name, (name), (FORMAT_NAME = name) or (TYPE = ...). A name comes back qualified.
func (r resolver) formatOption(written syntax.Option) (name []string, settings catalog.Settings, err error) {
	items := slices.Clone(written.List)
	if items == nil {
		items = []syntax.Option{written}
	}
	if len(items) == 1 && (items[0].Name == "" || written.List == nil) {
		items[0].Name = "FORMAT_NAME"
	}
	if settings, err = r.x.settingsOf(items); err != nil {
		return nil, nil, err
	}
	options := optionSet{values: maps.Clone(settings)}
	text := options.take("FORMAT_NAME", anyText, "")
	if text == "" {
		return nil, options.values, cmp.Or(options.err, checkFormat(options.values))
	}
	// The parser has taken the quotes from "name", so the text may be either a name or SQL for one.
	named, err := r.x.catalog.Resolve(r.context, catalog.KindFileFormat, []string{text})
	if parts, invalid := parseName(text); err != nil && invalid == nil {
		named, err = r.x.catalog.Resolve(r.context, catalog.KindFileFormat, parts)
	}
	if err != nil {
		return nil, nil, err
	}
	return r.x.catalog.Path(named), options.values, nil
}

// errorLimit is ON_ERROR: how many bad rows make a file fail.
type errorLimit struct {
	// abort makes the statement fail with the file.
	abort bool
	// rows and percent are both 0 for CONTINUE.
	rows, percent int64
}

var skipFile = regexp.MustCompile(`^SKIP_FILE(?:_([1-9]\d{0,15})(%?))?$`)

func (o *optionSet) onError(fallback string) errorLimit {
	text := strings.ToUpper(o.take("ON_ERROR", anyText, fallback))
	parts := skipFile.FindStringSubmatch(text)
	switch {
	case text == "CONTINUE":
		return errorLimit{}
	case parts == nil && text != "ABORT_STATEMENT":
		o.err = cmp.Or(o.err, sqlerr.New(sqlerr.Invalid,
			"invalid value '%s' for ON_ERROR: expected ABORT_STATEMENT, CONTINUE, SKIP_FILE, SKIP_FILE_n or 'SKIP_FILE_n%%'", text))
		fallthrough
	case parts == nil:
		return errorLimit{abort: true, rows: 1}
	}
	n, _ := strconv.ParseInt(cmp.Or(parts[1], "1"), 10, 64)
	if parts[2] != "" {
		return errorLimit{percent: n}
	}
	return errorLimit{rows: n}
}

// of returns the number of bad rows at which a file of so many records fails.
func (l errorLimit) of(records int64) int64 {
	switch {
	case l.rows > 0:
		return l.rows
	case l.percent > 0:
		return records*min(l.percent, 100)/100 + 1
	default:
		return records
	}
}

// copyOptions are those of COPY INTO a table that say nothing of a file's format.
type copyOptions struct {
	limit                    errorLimit
	force, purge, failedOnly bool
	sizeLimit                int64
	validation               string
}

func (o *optionSet) copyOptions(onError string) copyOptions {
	// Load history never expires, so no file is uncertain.
	o.flag("LOAD_UNCERTAIN_FILES", false)
	if !o.flag("ENFORCE_LENGTH", true) {
		o.values["TRUNCATECOLUMNS"] = []string{"TRUE"}
	}
	return copyOptions{
		limit: o.onError(onError), force: o.flag("FORCE", false), purge: o.flag("PURGE", false), failedOnly: o.flag("RETURN_FAILED_ONLY", false),
		sizeLimit: o.number("SIZE_LIMIT", math.MaxInt), validation: strings.ToUpper(o.take("VALIDATION_MODE", anyText, "")),
	}
}
