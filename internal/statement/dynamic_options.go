package statement

import (
	"strings"
	"time"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/clock"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
)

const (
	minTargetLag     = 100 * time.Millisecond
	schedulerEnable  = "ENABLE"
	schedulerDisable = "DISABLE"
)

var dynamicOptions = map[string]option{
	"TARGET_LAG":   {set: setTargetLag},
	"REFRESH_MODE": {set: setRefreshMode, atCreation: true},
	"INITIALIZE": {atCreation: true, set: func(object *catalog.Object, name, value string) error {
		value, err := oneOf("ON_CREATE", "ON_SCHEDULE")(name, value)
		object.Dynamic.InitializeOnSchedule = value == "ON_SCHEDULE"
		return err
	}},
	"SCHEDULER": {set: func(object *catalog.Object, name, value string) (err error) {
		object.Dynamic.Scheduler, err = oneOf(schedulerEnable, schedulerDisable)(name, value)
		return err
	}},
	"WAREHOUSE":                nameField(func(object *catalog.Object) *string { return &object.Dynamic.Warehouse }),
	"INITIALIZATION_WAREHOUSE": nameField(func(object *catalog.Object) *string { return &object.Dynamic.InitializationWarehouse }),
}

func nameField(field func(*catalog.Object) *string) option {
	named := textField(anyText, field)
	named.isName = true
	return named
}

func setTargetLag(object *catalog.Object, _, value string) error {
	if strings.EqualFold(strings.TrimSpace(value), "DOWNSTREAM") {
		object.Dynamic.TargetLag = catalog.Lag{Downstream: true}
		return nil
	}
	lag, err := clock.ParseDuration(value)
	switch {
	case err != nil:
		return sqlerr.New(sqlerr.Invalid, "invalid target lag: %w", err)
	case lag < minTargetLag:
		return sqlerr.New(sqlerr.Limit, "the target lag '%s' is below the limit of %s", value, clock.FormatDuration(minTargetLag))
	}
	object.Dynamic.TargetLag = catalog.Lag{Duration: lag}
	return nil
}

func setRefreshMode(object *catalog.Object, name, value string) error {
	if strings.EqualFold(value, "CUSTOM_INCREMENTAL") {
		return sqlerr.New(sqlerr.Unsupported, "custom incremental tables are not supported")
	}
	mode, err := oneOf(string(catalog.Auto), string(catalog.Full), string(catalog.Incremental), string(catalog.Adaptive))(name, value)
	object.Dynamic.ConfiguredMode = catalog.RefreshMode(mode)
	return err
}

// checkSchedule makes sure that a table has a target lag exactly if it is scheduled.
func checkSchedule(object *catalog.Object) error {
	hasLag, disabled := object.Dynamic.TargetLag != catalog.Lag{}, object.Dynamic.Scheduler == schedulerDisable
	switch {
	case hasLag && disabled:
		return sqlerr.New(sqlerr.Invalid, "dynamic table %s cannot have both a target lag and SCHEDULER = DISABLE", object.Name)
	case !hasLag && !disabled:
		return sqlerr.New(sqlerr.Invalid, "dynamic table %s needs a target lag: give TARGET_LAG, or SCHEDULER = DISABLE", object.Name)
	default:
		return nil
	}
}

// alterDynamicOptions is alterOptions for a dynamic table, where setting a lag
// enables the scheduler and disabling the scheduler clears the lag.
func (x *execution) alterDynamicOptions(object *catalog.Object, options []syntax.Option) error {
	if err := x.alterOptions(object, options); err != nil {
		return err
	}
	written := map[string]bool{}
	for _, option := range options {
		written[option.Name] = true
	}
	switch {
	case object.Dynamic.Scheduler != schedulerDisable || written["TARGET_LAG"] == written["SCHEDULER"]:
	case written["TARGET_LAG"]:
		object.Dynamic.Scheduler = schedulerEnable
	default:
		object.Dynamic.TargetLag = catalog.Lag{}
	}
	return checkSchedule(object)
}
