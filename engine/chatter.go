package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

// fixedVariable is a setting of MySQL's that would change what our statements do, were it heeded.
type fixedVariable struct {
	// accepted are the values that mean what the default does, or promise less.
	accepted []string
	advice   string
}

var (
	isolation = fixedVariable{[]string{"READ-COMMITTED", "READ-UNCOMMITTED"}, "transactions are READ COMMITTED"}
	// A NULL or binary character set asks for no conversion.
	characterSet = fixedVariable{[]string{"UTF8MB4", "UTF8MB3", "UTF8", "ASCII", "BINARY", "<NIL>"}, "text is always UTF-8"}

	fixedVariables = map[string]fixedVariable{
		"character_set_client": characterSet, "character_set_connection": characterSet, "character_set_results": characterSet,
		"time_zone":             {[]string{"UTC", "+00:00", "+0:00", "-00:00"}, "use ALTER SESSION SET TIMEZONE"},
		"sql_select_limit":      {advice: "use LIMIT"},
		"tx_read_only":          {advice: "set transaction_read_only"},
		"transaction_isolation": isolation, "tx_isolation": isolation,
	}
)

// SetSessionVariable implements sql.Session. It refuses to change one of fixedVariables.
func (s *session) SetSessionVariable(ctx *sql.Context, name string, value any) error {
	fixed, is := fixedVariables[strings.ToLower(name)]
	if !is {
		return s.BaseSession.SetSessionVariable(ctx, name, value)
	}
	if spelled := strings.ToUpper(fmt.Sprint(value)); spelled == "SYSTEM" || slices.Contains(fixed.accepted, spelled) {
		return nil
	}
	before, err := s.GetSessionVariable(ctx, name)
	if err != nil {
		return err
	}
	if err := s.BaseSession.SetSessionVariable(ctx, name, value); err != nil {
		return err
	}
	if after, err := s.GetSessionVariable(ctx, name); err != nil || after == before {
		return err
	}
	if err := s.BaseSession.SetSessionVariable(ctx, name, before); err != nil {
		return err
	}
	return sqlerr.New(sqlerr.Unsupported, "changing %s is not supported; %s", name, fixed.advice)
}

// showSettings makes MySQL's variables say what the session does.
func (s *session) showSettings(ctx *sql.Context) error {
	set := s.BaseSession.SetSessionVariable
	return cmp.Or(
		set(ctx, sql.AutoCommitSessionVar, s.statements.Autocommit()),
		set(ctx, "time_zone", "+00:00"),
		set(ctx, "transaction_isolation", isolation.accepted[0]),
		set(ctx, "tx_isolation", isolation.accepted[0]),
	)
}

// heedSettings makes the session do what SET has made of MySQL's variables.
func (s *session) heedSettings(ctx *sql.Context) error {
	readOnly, err := s.GetSessionVariable(ctx, "transaction_read_only")
	if err != nil {
		return err
	}
	s.statements.SetReadOnly(readOnly != int8(0))
	value, err := s.GetSessionVariable(ctx, sql.AutoCommitSessionVar)
	if err != nil {
		return err
	}
	wanted, err := sql.ConvertToBool(ctx, value)
	if err == nil && wanted != s.statements.Autocommit() {
		_, err = s.statements.ExecuteText(ctx.Context, fmt.Sprint("ALTER SESSION SET AUTOCOMMIT = ", wanted))
	}
	return err
}
