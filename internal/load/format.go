package load

import (
	"encoding/hex"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

// Type is a type of file.
type Type string

// The types.
const (
	CSV     Type = "CSV"
	JSON    Type = "JSON"
	Parquet Type = "PARQUET"
)

// Format says how a file is written. Make one with Exact or Detected, and change it with Set.
type Format struct {
	detect bool
	// given holds the options that were set, which detection leaves alone.
	given map[string]bool

	fileType                         Type
	compression, encoding, extension string
	// An empty recordDelimiter is a line break. The other three are "" for none.
	recordDelimiter, fieldDelimiter, quote string
	enclosedEscape, unenclosedEscape       string

	skipHeader                    int
	parseHeader, skipBlankLines   bool
	skipByteOrderMark             bool
	trimSpace, emptyAsNull        bool
	checkFieldCount               bool
	replaceInvalid, truncate      bool
	nullIf                        []string
	matchByName, decimalSeparator string
	dateFormat, timeFormat        string
	timestampFormat, binaryFormat string

	stripOuterArray, stripNulls, allowDuplicates bool
	binaryAsText, escapeFormulas                 bool
}

// Exact returns Snowflake's default CSV format.
func Exact() *Format {
	return &Format{
		given: map[string]bool{}, fileType: CSV, compression: "AUTO", encoding: "UTF8", fieldDelimiter: ",", unenclosedEscape: `\`,
		skipByteOrderMark: true, emptyAsNull: true, checkFieldCount: true, nullIf: []string{`\N`},
		matchByName: "NONE", binaryFormat: "HEX", binaryAsText: true,
	}
}

// Detected returns the format that is worked out from each file.
func Detected() *Format {
	f := Exact()
	f.detect, f.quote, f.unenclosedEscape, f.skipBlankLines = true, `"`, "", true
	return f
}

// setter stores an option's value, or returns what the value should have been.
type setter func(value string) (wanted string)

func (f *Format) setters() map[string]setter {
	return map[string]setter{
		"TYPE":                           oneOf((*string)(&f.fileType), "CSV", "JSON", "PARQUET"),
		"COMPRESSION":                    oneOf(&f.compression, "AUTO", "GZIP", "BZ2", "BROTLI", "SNAPPY", "ZSTD", "DEFLATE", "RAW_DEFLATE", "NONE"),
		"ENCODING":                       encodingName(&f.encoding),
		"RECORD_DELIMITER":               characters(&f.recordDelimiter, 1, 20),
		"FIELD_DELIMITER":                characters(&f.fieldDelimiter, 0, 20),
		"FIELD_OPTIONALLY_ENCLOSED_BY":   characters(&f.quote, 0, 1),
		"ESCAPE":                         characters(&f.enclosedEscape, 0, 1),
		"ESCAPE_UNENCLOSED_FIELD":        characters(&f.unenclosedEscape, 0, 1),
		"SKIP_HEADER":                    count(&f.skipHeader),
		"PARSE_HEADER":                   flag(&f.parseHeader),
		"SKIP_BLANK_LINES":               flag(&f.skipBlankLines),
		"SKIP_BYTE_ORDER_MARK":           flag(&f.skipByteOrderMark),
		"TRIM_SPACE":                     flag(&f.trimSpace),
		"EMPTY_FIELD_AS_NULL":            flag(&f.emptyAsNull),
		"ERROR_ON_COLUMN_COUNT_MISMATCH": flag(&f.checkFieldCount),
		"REPLACE_INVALID_CHARACTERS":     flag(&f.replaceInvalid),
		"TRUNCATECOLUMNS":                flag(&f.truncate),
		"MATCH_BY_COLUMN_NAME":           oneOf(&f.matchByName, "NONE", "CASE_SENSITIVE", "CASE_INSENSITIVE"),
		"DECIMAL_SEPARATOR":              oneOf(&f.decimalSeparator, ".", ","),
		"DATE_FORMAT":                    layout(&f.dateFormat),
		"TIME_FORMAT":                    layout(&f.timeFormat),
		"TIMESTAMP_FORMAT":               layout(&f.timestampFormat),
		"BINARY_FORMAT":                  oneOf(&f.binaryFormat, "HEX", "BASE64", "UTF8", "UTF-8"),
		"FILE_EXTENSION":                 characters(&f.extension, 0, 64),
		"ESCAPE_FORMULAS":                flag(&f.escapeFormulas),
		"STRIP_OUTER_ARRAY":              flag(&f.stripOuterArray),
		"STRIP_NULL_VALUES":              flag(&f.stripNulls),
		"ALLOW_DUPLICATE":                flag(&f.allowDuplicates),
		"IGNORE_UTF8_ERRORS":             flag(&f.replaceInvalid),
		"BINARY_AS_TEXT":                 flag(&f.binaryAsText),
		"USE_VECTORIZED_SCANNER":         flag(new(bool)),
		"SNAPPY_COMPRESSION":             oneOf(new(string), "TRUE"),
		"USE_LOGICAL_TYPE":               oneOf(new(string), "TRUE"),
		"VALIDATE_UTF8":                  oneOf(new(string), "TRUE"),
		"MULTI_LINE":                     oneOf(new(string), "TRUE"),
		"ENABLE_OCTAL":                   oneOf(new(string), "FALSE"),
	}
}

// Set sets an option, named in upper case. NULL_IF takes any number of values, and the others one.
func (f *Format) Set(name string, values ...string) error {
	f.given[name] = true
	if name == "NULL_IF" {
		f.nullIf = values
		return nil
	}
	setters := f.setters()
	set, known := setters[name]
	if !known {
		names := append(slices.Sorted(maps.Keys(setters)), "NULL_IF")
		return sqlerr.New(sqlerr.Unsupported, "option %s is not supported%s", name, sqlerr.Suggest(name, names))
	}
	if len(values) != 1 {
		return sqlerr.New(sqlerr.Invalid, "option %s takes one value", name)
	}
	if wanted := set(values[0]); wanted != "" {
		return sqlerr.New(sqlerr.Unsupported, "%s = '%s' is not supported: expected %s", name, values[0], wanted)
	}
	return nil
}

// ownOptions has the options that belong to one type of file alone.
var ownOptions = map[Type][]string{
	CSV: {
		"RECORD_DELIMITER", "FIELD_DELIMITER", "FIELD_OPTIONALLY_ENCLOSED_BY", "ESCAPE", "ESCAPE_UNENCLOSED_FIELD", "SKIP_HEADER",
		"PARSE_HEADER", "SKIP_BLANK_LINES", "EMPTY_FIELD_AS_NULL", "ERROR_ON_COLUMN_COUNT_MISMATCH", "DECIMAL_SEPARATOR", "ESCAPE_FORMULAS",
	},
	JSON:    {"STRIP_OUTER_ARRAY", "STRIP_NULL_VALUES", "ALLOW_DUPLICATE", "IGNORE_UTF8_ERRORS", "ENABLE_OCTAL"},
	Parquet: {"BINARY_AS_TEXT", "USE_VECTORIZED_SCANNER", "USE_LOGICAL_TYPE", "SNAPPY_COMPRESSION"},
}

// IsExact reports whether the format leaves nothing to detection.
func (f *Format) IsExact() bool { return !f.detect }

// MatchesByName reports whether MATCH_BY_COLUMN_NAME was asked for.
func (f *Format) MatchesByName() bool { return f.matchByName != "NONE" }

// Type returns the type of file, which for a detected format only TypeOf can be sure of.
func (f *Format) Type() Type { return f.fileType }

// Check refuses options that contradict each other. Call it after the last Set.
func (f *Format) Check() error {
	for _, fileType := range []Type{CSV, JSON, Parquet} {
		for _, name := range ownOptions[fileType] {
			if f.given[name] && f.fileType != fileType && (!f.detect || f.given["TYPE"]) {
				return sqlerr.New(sqlerr.Invalid, "option %s is for TYPE = %s, and not for %s", name, fileType, f.fileType)
			}
		}
	}
	switch {
	case f.fieldDelimiter != "" && (f.fieldDelimiter == f.recordDelimiter || f.fieldDelimiter == f.quote):
		return sqlerr.New(sqlerr.Invalid, "FIELD_DELIMITER must differ from RECORD_DELIMITER and FIELD_OPTIONALLY_ENCLOSED_BY")
	case f.parseHeader && f.skipHeader > 0 && !f.detect:
		return sqlerr.New(sqlerr.Invalid, "SKIP_HEADER cannot be used with PARSE_HEADER = TRUE")
	case f.compression == "SNAPPY" && f.fileType != Parquet && !f.detect:
		return sqlerr.New(sqlerr.Invalid, "COMPRESSION = SNAPPY is for TYPE = PARQUET")
	}
	return nil
}

func oneOf(target *string, choices ...string) setter {
	return func(value string) string {
		if *target = strings.ToUpper(value); !slices.Contains(choices, *target) {
			return "'" + strings.Join(choices, "' or '") + "'"
		}
		return ""
	}
}

func flag(target *bool) setter {
	return func(value string) string {
		*target = strings.EqualFold(value, "TRUE")
		return oneOf(new(string), "TRUE", "FALSE")(value)
	}
}

func count(target *int) setter {
	return func(value string) string {
		var err error
		if *target, err = strconv.Atoi(value); err != nil || *target < 0 {
			return "a whole number"
		}
		return ""
	}
}

func layout(target *string) setter {
	return func(value string) string {
		if *target = value; strings.EqualFold(value, "AUTO") {
			*target = ""
		}
		return ""
	}
}

func encodingName(target *string) setter {
	return func(value string) string {
		if *target = strings.ToUpper(strings.NewReplacer("-", "", "_", "").Replace(value)); lookupEncoding(*target) == nil {
			return "an encoding such as 'UTF8', 'UTF16LE', 'WINDOWS1252' or 'ISO88591'"
		}
		return ""
	}
}

// characters takes text, NONE, hex such as 0x09, or an escape such as \t that is still spelled out.
func characters(target *string, least, most int) setter {
	return func(value string) string {
		if digits, isHex := strings.CutPrefix(value, "0x"); isHex {
			if decoded, err := hex.DecodeString(digits); err == nil {
				value = string(decoded)
			}
		} else if unescaped, err := strconv.Unquote(`"` + value + `"`); err == nil {
			value = unescaped
		}
		if *target = value; strings.EqualFold(value, "NONE") {
			*target = ""
		}
		if len(*target) < least || len(*target) > most {
			return "text of " + strconv.Itoa(least) + " to " + strconv.Itoa(most) + " bytes"
		}
		return ""
	}
}
