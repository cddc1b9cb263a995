package statement

import (
	"log/slog"
	"slices"
	"strings"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

const logFunction = "SYSTEM$LOG"

var logLevels = map[string]slog.Level{
	"TRACE": slog.LevelDebug, "DEBUG": slog.LevelDebug, "INFO": slog.LevelInfo,
	"WARN": slog.LevelWarn, "ERROR": slog.LevelError, "FATAL": slog.LevelError,
}

// bindLog binds SYSTEM$LOG(level, message) and SYSTEM$LOG_level(message), which write to the database's log.
func (x *execution) bindLog(name string, args []expr.Expr) (_ expr.Expr, err error) {
	switch level, named := strings.CutPrefix(name, logFunction+"_"); {
	case name == logFunction:
		args, err = slices.Clone(args), expr.CheckArity(name, args, 2, 2)
	case named && slices.Contains(sortedKeys(logLevels), level):
		args, err = append([]expr.Expr{expr.Text(level)}, args...), expr.CheckArity(name, args, 1, 1)
	default:
		return nil, nil
	}
	for i := 0; i < len(args) && err == nil; i++ {
		args[i], err = expr.Cast(args[i], vector.VarcharType)
	}
	if err != nil {
		return nil, err
	}
	return expr.Boxed(name, args, vector.BooleanType, expr.Volatile, func(env *expr.Env, values []vector.Value) (vector.Value, error) {
		level, known := logLevels[strings.ToUpper(values[0].Str)]
		if !known {
			return vector.Value{}, sqlerr.New(sqlerr.Data, "'%s' is not a log level: expected TRACE, DEBUG, INFO, WARN, ERROR or FATAL", values[0].Str)
		}
		x.instance.logger.Log(x.ctx, level, name, "message", values[1].Str, "user", env.User)
		return vector.BooleanValue(true), nil
	}), nil
}
