package load

import (
	"encoding/hex"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

// Format says how a file is written. Make one with Exact or Detected, and change it with Set.
type Format struct {
	detect bool
	// given holds the options that were set, which detection leaves alone.
	given map[string]bool

	compression, encoding string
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
}

// Exact returns Snowflake's default CSV format.
func Exact() *Format {
	return &Format{
		given: map[string]bool{}, compression: "AUTO", encoding: "UTF8", fieldDelimiter: ",", unenclosedEscape: `\`,
		skipByteOrderMark: true, emptyAsNull: true, checkFieldCount: true, nullIf: []string{`\N`},
		matchByName: "NONE", binaryFormat: "HEX",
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
		"TYPE":                           oneOf(new(string), "CSV"),
		"COMPRESSION":                    oneOf(&f.compression, "AUTO", "GZIP", "BZ2", "ZSTD", "DEFLATE", "RAW_DEFLATE", "NONE"),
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
		return sqlerr.New(sqlerr.Unsupported, "option %s is not supported in COPY INTO%s", name, sqlerr.Suggest(name, names))
	}
	if len(values) != 1 {
		return sqlerr.New(sqlerr.Invalid, "option %s takes one value", name)
	}
	if wanted := set(values[0]); wanted != "" {
		return sqlerr.New(sqlerr.Unsupported, "%s = '%s' is not supported: expected %s", name, values[0], wanted)
	}
	return nil
}

// check refuses options that contradict each other.
func (f *Format) check() error {
	switch {
	case f.fieldDelimiter != "" && (f.fieldDelimiter == f.recordDelimiter || f.fieldDelimiter == f.quote):
		return sqlerr.New(sqlerr.Invalid, "FIELD_DELIMITER must differ from RECORD_DELIMITER and FIELD_OPTIONALLY_ENCLOSED_BY")
	case f.parseHeader && f.skipHeader > 0 && !f.detect:
		return sqlerr.New(sqlerr.Invalid, "SKIP_HEADER cannot be used with PARSE_HEADER = TRUE")
	case f.parseHeader != (f.matchByName != "NONE") && !f.detect:
		return sqlerr.New(sqlerr.Invalid, "for CSV, MATCH_BY_COLUMN_NAME and PARSE_HEADER = TRUE must be used together")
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
