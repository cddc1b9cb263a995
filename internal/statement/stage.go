package statement

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/dyntab/dyntab/internal/access"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
)

// setFileOptions is setOptions for a stage, file format or pipe.
func (x *execution) setFileOptions(object *catalog.Object, options []syntax.Option) (err error) {
	var own []syntax.Option
	for _, written := range options {
		if written.Name != "COMMENT" {
			own = append(own, written)
		} else if object.Comment, err = x.optionText(written); err != nil {
			return err
		}
	}
	switch object.Kind {
	case catalog.KindStage:
		return x.setStageOptions(object, own)
	case catalog.KindPipe:
		return x.setPipeOptions(object.Pipe, own)
	}
	settings, err := x.settingsOf(own)
	if err != nil {
		return err
	}
	object.FileFormat = object.FileFormat.With(settings)
	return checkFormat(object.FileFormat)
}

func (x *execution) setStageOptions(object *catalog.Object, options []syntax.Option) error {
	isNew := object.Stage == nil
	if isNew {
		object.Stage = &catalog.Stage{}
	}
	definition, before := object.Stage, *object.Stage
	refresh := true
	// A cloud URL is a better thing to be told of than the credentials that come with it.
	if i := slices.IndexFunc(options, func(o syntax.Option) bool { return o.Name == "URL" }); i > 0 {
		options[0], options[i] = options[i], options[0]
	}
	for _, written := range options {
		var err error
		switch written.Name {
		case "URL":
			err = x.setURL(definition, written, isNew)
		case "FILE_FORMAT":
			definition.FormatName, definition.Format, err = x.resolver().formatOption(written)
		case "COPY_OPTIONS":
			err = x.setCopyOptions(definition, written)
		case "DIRECTORY":
			refresh, err = x.setDirectory(definition, written)
		case "ENCRYPTION": // It says how Snowflake keeps the bytes, which no result shows.
		default:
			err = sqlerr.New(sqlerr.Unsupported, "option %s is not supported for a stage%s",
				written.Name, sqlerr.Suggest(written.Name, []string{"URL", "FILE_FORMAT", "COPY_OPTIONS", "DIRECTORY", "COMMENT"}))
		}
		if err != nil {
			return sqlerr.Locate(err, written.Pos())
		}
	}
	if !definition.Directory || !refresh || before.Directory && before.Folder == definition.Folder {
		return nil
	}
	// The folder may not have been made yet.
	if _, _, err := x.refreshDirectory(object); !excused(err, true) {
		return err
	}
	return nil
}

// alterStageTo is CREATE OR ALTER of a stage, which keeps its files and its directory table.
func (x *execution) alterStageTo(old, wanted *catalog.Object, options []syntax.Option) error {
	has := func(name string) bool {
		return slices.ContainsFunc(options, func(o syntax.Option) bool { return o.Name == name })
	}
	if old.Stage.Folder != "" && !has("URL") {
		return sqlerr.New(sqlerr.Invalid, "CREATE OR ALTER cannot make stage %s internal; give its URL", old.Name)
	}
	wanted.Stage = &catalog.Stage{Folder: old.Stage.Folder, Directory: old.Stage.Directory && has("DIRECTORY")}
	if err := x.setFileOptions(wanted, options); err != nil {
		return err
	}
	return x.alterTo(old, wanted, func(object *catalog.Object) error {
		object.Stage = wanted.Stage
		return nil
	})
}

func (x *execution) setURL(definition *catalog.Stage, written syntax.Option, isNew bool) (err error) {
	if definition.URL, err = x.optionText(written); err != nil {
		return err
	}
	folder, err := x.localPath(definition.URL)
	if err != nil {
		return err
	}
	if !isNew && definition.Folder == "" {
		return sqlerr.New(sqlerr.Invalid, "an internal stage cannot be given a URL, which would hide its files")
	}
	definition.Folder, err = filepath.Abs(folder)
	return err
}

// innerOptions returns those of NAME = (A = 1 B = 2).
func (x *execution) innerOptions(written syntax.Option) (*optionSet, error) {
	if written.List == nil {
		return nil, sqlerr.New(sqlerr.Invalid, "%s takes options in parentheses", written.Name)
	}
	values, err := x.settingsOf(written.List)
	return &optionSet{values: values}, err
}

func (x *execution) setCopyOptions(definition *catalog.Stage, written syntax.Option) error {
	options, err := x.innerOptions(written)
	if err != nil {
		return err
	}
	definition.CopyOptions = options.values.With(nil)
	options.copyOptions("CONTINUE")
	_, err = options.format(nil)
	return err
}

func (x *execution) setDirectory(definition *catalog.Stage, written syntax.Option) (refresh bool, err error) {
	options, err := x.innerOptions(written)
	if err != nil {
		return false, err
	}
	definition.Directory = options.flag("ENABLE", definition.Directory)
	definition.AutoRefresh = options.flag("AUTO_REFRESH", definition.AutoRefresh) && definition.Directory
	refresh = options.flag("REFRESH_ON_CREATE", true)
	return refresh, options.finish("DIRECTORY")
}

func (x *execution) refreshFiles(statement *syntax.RefreshFiles) (*Result, error) {
	object, err := x.find(catalogKind(statement.Kind), statement.Name)
	if excused(err, statement.IfExists) {
		return succeeded(), nil
	}
	if err != nil {
		return nil, err
	}
	options := &optionSet{}
	if options.values, err = x.settingsOf(statement.Options); err != nil {
		return nil, err
	}
	if object.Pipe != nil {
		return x.refreshPipe(object, options)
	}
	options.take("SUBPATH", anyText, "") // Refreshing all of the stage refreshes that too.
	location := syntax.Location{Place: statement.Place, Kind: syntax.NamedStage, Name: syntax.Name{Parts: x.catalog.Path(object)}}
	_, err = x.resolver().site(location, access.Write)
	if err := cmp.Or(err, options.finish("ALTER STAGE ... REFRESH")); err != nil {
		return nil, err
	}
	added, removed, err := x.commitDirectory(object)
	return reportOf("files_registered NUMBER, files_unregistered NUMBER").add(added, removed).outcome(0), err
}

// isLeftOutOfClones reports whether an object stays behind when its schema is cloned, as an internal stage does.
func isLeftOutOfClones(object *catalog.Object) bool {
	return object.Stage != nil && object.Stage.Folder == ""
}
