package borrowed

import "github.com/dyntab/dyntab/internal/vector"

// signature is one way to call a function.
type signature struct {
	name       string
	result     vector.Type
	parameters []vector.Type
	// optional is how many parameters at the end may be left out.
	optional int
	// variadic lets the last parameter repeat.
	variadic bool
	// seesNulls passes NULL to the function. Otherwise a NULL argument gives NULL.
	seesNulls bool
	// partial makes an argument outside the function's domain an error, as in Snowflake. MySQL gives NULL.
	partial bool
	mend    mender
}

var (
	boolean   = vector.BooleanType
	integer   = vector.IntegerType
	float     = vector.FloatType
	text      = vector.VarcharType
	bytes     = vector.BinaryType
	date      = vector.DateType
	timestamp = vector.TimestampNTZType
)

func of(types ...vector.Type) []vector.Type { return types }

// allowed has the signatures of one name side by side. A call takes the one whose first
// parameter is of its first argument's kind, or else the first.
var allowed = []signature{
	// Trigonometry and logarithms.
	{name: "SIN", result: float, parameters: of(float)},
	{name: "COS", result: float, parameters: of(float)},
	{name: "TAN", result: float, parameters: of(float)},
	{name: "COT", result: float, parameters: of(float), partial: true},
	{name: "ASIN", result: float, parameters: of(float), partial: true},
	{name: "ACOS", result: float, parameters: of(float), partial: true},
	{name: "ATAN", result: float, parameters: of(float)},
	{name: "ATAN2", result: float, parameters: of(float, float)},
	{name: "DEGREES", result: float, parameters: of(float)},
	{name: "RADIANS", result: float, parameters: of(float)},
	{name: "LOG2", result: float, parameters: of(float), partial: true},
	{name: "LOG10", result: float, parameters: of(float), partial: true},

	// Hashing and encoding.
	{name: "CRC32", result: integer, parameters: of(text)},
	{name: "SHA", result: text, parameters: of(text)},
	{name: "SHA", result: text, parameters: of(bytes)},
	{name: "HEX", result: text, parameters: of(text)},
	{name: "HEX", result: text, parameters: of(bytes)},
	{name: "HEX", result: text, parameters: of(integer)},
	{name: "UNHEX", result: bytes, parameters: of(text)},
	{name: "TO_BASE64", result: text, parameters: of(text)},
	{name: "TO_BASE64", result: text, parameters: of(bytes)},
	{name: "FROM_BASE64", result: bytes, parameters: of(text)},
	{name: "BIN", result: text, parameters: of(integer), mend: mendBin},
	{name: "OCT", result: text, parameters: of(integer)},
	{name: "CONV", result: text, parameters: of(text, integer, integer)},
	{name: "BIT_COUNT", result: integer, parameters: of(integer)},
	{name: "IS_UUID", result: boolean, parameters: of(text)},
	{name: "UUID_TO_BIN", result: bytes, parameters: of(text)},
	{name: "BIN_TO_UUID", result: text, parameters: of(bytes)},

	// Network addresses.
	{name: "INET_ATON", result: integer, parameters: of(text)},
	{name: "INET_NTOA", result: text, parameters: of(integer), mend: mendInetNtoa},
	{name: "INET6_ATON", result: bytes, parameters: of(text)},
	{name: "INET6_NTOA", result: text, parameters: of(bytes)},
	{name: "IS_IPV4", result: boolean, parameters: of(text)},
	{name: "IS_IPV6", result: boolean, parameters: of(text)},
	{name: "IS_IPV4_COMPAT", result: boolean, parameters: of(bytes)},
	{name: "IS_IPV4_MAPPED", result: boolean, parameters: of(bytes)},

	// Strings.
	{name: "INSTR", result: integer, parameters: of(text, text)},
	{name: "MID", result: text, parameters: of(text, integer, integer), optional: 1},
	{name: "SUBSTRING_INDEX", result: text, parameters: of(text, text, integer), mend: mendSubstringIndex},
	{name: "STRCMP", result: integer, parameters: of(text, text)},
	{name: "FIND_IN_SET", result: integer, parameters: of(text, text)},
	{name: "ELT", result: text, parameters: of(integer, text), variadic: true, seesNulls: true},
	{name: "MAKE_SET", result: text, parameters: of(integer, text), variadic: true, seesNulls: true},
	{name: "ORD", result: integer, parameters: of(text)},
	{name: "QUOTE", result: text, parameters: of(text)},

	// Dates, with MySQL's formats.
	{name: "DATE_FORMAT", result: text, parameters: of(timestamp, text), mend: mendDateFormat},
	{name: "TIME_FORMAT", result: text, parameters: of(vector.TimeType, text)},
	{name: "STR_TO_DATE", result: timestamp, parameters: of(text, text), mend: mendStrToDate},
	{name: "TO_DAYS", result: integer, parameters: of(date)},
	{name: "FROM_DAYS", result: date, parameters: of(integer)},
	{name: "WEEKDAY", result: integer, parameters: of(date)},
	{name: "YEARWEEK", result: integer, parameters: of(date, integer), optional: 1},
	{name: "MICROSECOND", result: integer, parameters: of(timestamp)},
}
