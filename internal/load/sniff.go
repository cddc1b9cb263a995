package load

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/variant"
	"github.com/dyntab/dyntab/internal/vector"
)

var (
	typesByExtension = map[string]Type{
		".csv": CSV, ".tsv": CSV, ".json": JSON, ".jsonl": JSON, ".ndjson": JSON, ".parquet": Parquet, ".pq": Parquet,
	}
	compressionExtensions = map[string]string{"GZIP": ".gz", "BZ2": ".bz2", "ZSTD": ".zst", "BROTLI": ".br", "DEFLATE": ".deflate", "RAW_DEFLATE": ".raw_deflate"}
)

// splitName returns the type and the compression that a file's name suggests, or "", and the type's extension.
func splitName(name string) (fileType Type, compression, extension string) {
	name = strings.ToLower(name)
	for method, suffix := range compressionExtensions {
		if stem, found := strings.CutSuffix(name, suffix); found {
			return typesByExtension[path.Ext(stem)], method, path.Ext(stem)
		}
	}
	return typesByExtension[path.Ext(name)], "", path.Ext(name)
}

// compressionOf returns the compression that a file's name shows, or "".
func compressionOf(name string) string {
	_, compression, _ := splitName(name)
	return compression
}

// TypeOf returns the format's type, or if it leaves that open, the type of a file.
func (f *Format) TypeOf(input Input) (Type, error) {
	if !f.detect || f.given["TYPE"] {
		return f.fileType, nil
	}
	named, _, _ := splitName(input.Name)
	if hasMagic(input, 0) && hasMagic(input, input.Size-int64(len(parquetMagic))) {
		return Parquet, nil
	}
	if named != "" {
		return named, nil
	}
	file := &File{input: input, format: *f}
	sample, err := file.sample()
	if err != nil {
		return "", file.locate(err, "")
	}
	if looksLikeJSON(strings.TrimSpace(sample)) {
		return JSON, nil
	}
	return CSV, nil
}

const parquetMagic = "PAR1"

func hasMagic(input Input, offset int64) bool {
	magic := make([]byte, len(parquetMagic))
	_, _ = input.Data.ReadAt(magic, offset) // A failure leaves no magic.
	return string(magic) == parquetMagic
}

func looksLikeJSON(text string) bool {
	inside := strings.TrimLeft(text, "[ \t\r\n")
	if strings.HasPrefix(inside, "{") && strings.HasPrefix(strings.TrimSpace(inside[1:]), `"`) {
		return true
	}
	_, err := variant.Parse(text)
	return err == nil && (strings.HasPrefix(text, "[") || strings.HasPrefix(text, "{"))
}

// matchWithoutTable settles a CSV file for a query, which has no table to tell its layout by.
func (f *File) matchWithoutTable(sample string) error {
	headings, err := f.sniff(sample)
	if err != nil || f.matching == ByPosition {
		f.format.checkFieldCount = false
		return err
	}
	f.positions, f.targets, f.sources = nil, nil, nil
	for position, name := range headings {
		if target := slices.IndexFunc(f.columns, func(c Column) bool { return c.Name == name }); target >= 0 {
			f.fill(target, position, vector.VarcharType)
		}
	}
	return nil
}

// sniff finds the delimiter, the width and the header from the text alone, and returns a name for each field.
func (f *File) sniff(sample string) (names []string, err error) {
	best := reading{delimiter: f.format.fieldDelimiter, trimSpace: f.format.trimSpace, records: scanSample(sample, &f.format)}
	if f.format.detect {
		if best, err = f.mostRegularReading(sample); err != nil {
			return nil, err
		}
	}
	f.format.fieldDelimiter, f.format.trimSpace = best.delimiter, best.trimSpace
	f.width, _ = commonWidth(best.records)
	header, rows := f.findHeader(best.records)
	f.headerLine, f.quotedEmptyIsNull = header.line, f.format.detect && allQuoted(rows)
	if header.line > 0 {
		f.headings, f.width = header.fields, len(header.fields)
	}
	// A delimiter at the end of every line starts no column.
	for f.format.detect && f.width > 1 && header.line > 0 && !slices.ContainsFunc(rows, func(r record) bool { return !fitsWidth(r.fields, f.width-1) }) {
		f.width--
	}
	for i := range f.width {
		name := ""
		if header.line > 0 {
			name = f.columnName(header.fields[i].text)
		}
		names = append(names, distinctName(cmp.Or(name, f.columnName("c"+strconv.Itoa(i+1))), names))
	}
	if f.format.detect && header.line > 0 {
		err = f.checkFirstRecord(rows[1:])
	}
	return names, err
}

func (f *File) columnName(heading string) string {
	if f.spell == nil {
		return columnName(heading)
	}
	return f.spell(strings.ToValidUTF8(heading, "?"))
}

// columnName folds a heading that SQL could spell without quotes, as SQL would.
func columnName(heading string) string {
	heading = strings.ToValidUTF8(strings.TrimSpace(heading), "?")
	if name, err := syntax.ParseName(heading); err == nil && len(name.Parts) == 1 && strings.EqualFold(name.Parts[0], heading) {
		return name.Parts[0]
	}
	return heading
}

func distinctName(name string, taken []string) string {
	distinct := name
	for n := 2; slices.Contains(taken, distinct); n++ {
		distinct = name + "_" + strconv.Itoa(n)
	}
	return distinct
}

// commonWidth returns the number of fields that most records have, and how many those are.
func commonWidth(records []record) (width, count int) {
	counts := map[int]int{}
	for _, r := range records {
		if n := len(r.fields); filled(r.fields) > 0 {
			if counts[n]++; counts[n] > count || counts[n] == count && n > width {
				width, count = n, counts[n]
			}
		}
	}
	return width, count
}

// mostRegularReading picks the delimiter that splits the most records alike. Commas
// lose a tie, since they are also in decimals and in sentences.
func (f *File) mostRegularReading(sample string) (best reading, err error) {
	candidates := f.delimiters(sample)
	best = f.readSample(sample, candidates[0])
	most, tied := 0, ""
	for _, delimiter := range candidates {
		r := f.readSample(sample, delimiter)
		switch width, count := commonWidth(r.records); {
		case width <= 1:
		case count > most || count == most && best.delimiter == ",":
			best, most, tied = r, count, ""
		case count == most:
			tied = delimiter
		}
	}
	if tied != "" {
		return best, sqlerr.New(sqlerr.Data, "the delimiter is ambiguous: both %q and %q fit; set FIELD_DELIMITER", best.delimiter, tied)
	}
	return best, nil
}

// findHeader returns the header, or no record, and the records from there on. Left
// to detection, it is the first record below any titles, if all its fields are words.
func (f *File) findHeader(records []record) (record, []record) {
	decided := !f.format.detect || f.format.given["PARSE_HEADER"] || f.format.given["SKIP_HEADER"] || f.matching == ByPosition
	if decided && f.format.parseHeader && len(records) > 0 {
		return records[0], records
	}
	for i := 0; i < len(records) && !decided; i++ {
		fields := records[i].fields
		isTitle := f.width > 1 && filled(fields) == 1 && fields[0].text != "" && (len(fields) == 1 || f.width > 2 || isBlankAt(records, i+1))
		isNote := len(fields) != f.width && (strings.HasPrefix(fields[0].text, "#") || slices.ContainsFunc(records[i+1:min(i+6, len(records))], isBlankRecord))
		if filled(fields) == 0 || isTitle || isNote {
			continue
		}
		if slices.ContainsFunc(fields, f.isValue) {
			break
		}
		// A sparse row of words names groups of columns.
		if 2*filled(fields) >= len(fields) {
			return records[i], records[i:]
		}
	}
	return record{}, records
}

func isBlankRecord(r record) bool { return filled(r.fields) == 0 }

func isBlankAt(records []record, i int) bool { return i < len(records) && isBlankRecord(records[i]) }

func (f *File) isValue(field field) bool {
	var seen evidence
	seen.addText(f.format.speller(), field.text)
	return seen.kinds != 0 && !seen.has(vector.Varchar) || slices.Contains(f.format.nullIf, field.text) && field.text != ""
}

func allQuoted(records []record) bool {
	return !slices.ContainsFunc(records, func(r record) bool {
		return filled(r.fields) > 0 && slices.ContainsFunc(r.fields, func(f field) bool { return !f.quoted })
	})
}
