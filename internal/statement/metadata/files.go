package metadata

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/syntax"
)

var (
	stageListing = Listing{Kinds: []catalog.Kind{catalog.KindStage}, rows: stageRecords,
		Headings: `created_on TIMESTAMP, name, database_name, schema_name, url, has_credentials, has_encryption_key, owner, comment,
		region, type, cloud, notification_channel, storage_integration, endpoint, owner_role_type, directory_enabled`}
	fileFormatListing = Listing{Kinds: []catalog.Kind{catalog.KindFileFormat}, rows: fileFormatRecords,
		Headings: "created_on TIMESTAMP, name, database_name, schema_name, type, owner, comment, format_options, owner_role_type"}
	pipeListing = Listing{Kinds: []catalog.Kind{catalog.KindPipe}, rows: pipeRecords,
		Headings: `created_on TIMESTAMP, name, database_name, schema_name, definition, owner, notification_channel, comment,
		integration, pattern, error_integration, owner_role_type, invalid_reason, kind`}
)

func stageRecords(in *Inspector, object *catalog.Object) ([]Record, error) {
	stage := object.Stage
	return []Record{in.recordOf(object).with(Record{
		"url": stage.URL, "has_credentials": "N", "has_encryption_key": "N", "directory_enabled": yOrN(stage.Directory),
		"type": either(stage.URL == "", "INTERNAL", "EXTERNAL") + either(object.Session != 0, " TEMPORARY", ""),
	})}, nil
}

func typeOf(format catalog.Settings) string {
	return strings.ToUpper(append(slices.Clip(format["TYPE"]), "CSV")[0])
}

func fileFormatRecords(in *Inspector, object *catalog.Object) ([]Record, error) {
	options := map[string]any{}
	for name, values := range object.FileFormat {
		if options[name] = values; name != "NULL_IF" {
			options[name] = values[0]
		}
	}
	options["TYPE"] = typeOf(object.FileFormat)
	text, err := json.Marshal(options)
	return []Record{in.recordOf(object).with(Record{"type": options["TYPE"], "format_options": string(text)})}, err
}

func pipeRecords(in *Inspector, object *catalog.Object) ([]Record, error) {
	return []Record{in.recordOf(object).with(Record{"definition": object.Pipe.Copy, "kind": "STAGE"})}, nil
}

// fileDescription is Description for a stage, file format or pipe.
func fileDescription(kind catalog.Kind) Listing {
	switch kind {
	case catalog.KindStage:
		return Listing{Kinds: stageListing.Kinds, Headings: "parent_property, property, property_type, property_value", rows: stageProperties}
	case catalog.KindFileFormat:
		return Listing{Kinds: fileFormatListing.Kinds, Headings: "property, property_type, property_value",
			rows: func(_ *Inspector, object *catalog.Object) ([]Record, error) {
				return properties("", object.FileFormat.With(catalog.Settings{"TYPE": {typeOf(object.FileFormat)}})), nil
			}}
	default:
		return pipeListing
	}
}

func stageProperties(_ *Inspector, object *catalog.Object) ([]Record, error) {
	stage := object.Stage
	return slices.Concat(
		properties("STAGE_FILE_FORMAT", formatOf(stage)), properties("STAGE_COPY_OPTIONS", stage.CopyOptions),
		properties("STAGE_LOCATION", catalog.Settings{"URL": {stage.URL}}), properties("DIRECTORY", directoryOf(stage)),
	), nil
}

func formatOf(stage *catalog.Stage) catalog.Settings {
	if stage.FormatName == nil {
		return stage.Format
	}
	return stage.Format.With(catalog.Settings{"FORMAT_NAME": {syntax.QuoteName(stage.FormatName...)}})
}

func directoryOf(stage *catalog.Stage) catalog.Settings {
	return catalog.Settings{"ENABLE": {either(stage.Directory, "true", "false")}, "AUTO_REFRESH": {either(stage.AutoRefresh, "true", "false")}}
}

func properties(parent string, settings catalog.Settings) (rows []Record) {
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		value, kind := strings.Join(settings[name], ", "), "String"
		if name == "NULL_IF" {
			value, kind = "["+value+"]", "List"
		} else if strings.EqualFold(value, "true") || strings.EqualFold(value, "false") {
			value, kind = strings.ToLower(value), "Boolean"
		}
		rows = append(rows, Record{"parent_property": parent, "property": name, "property_type": kind, "property_value": value})
	}
	return rows
}

func spellSettings(settings catalog.Settings) string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		var values []string
		for _, value := range settings[name] {
			values = append(values, syntax.QuoteString(value))
		}
		value := strings.Join(values, ", ")
		words = append(words, strings.ToLower(name)+" = "+either(name == "NULL_IF", "("+value+")", value))
	}
	return strings.Join(words, " ")
}

// fileOptions spells the options of a stage, file format or pipe.
func fileOptions(object *catalog.Object) (words []string) {
	add := func(wanted bool, text string) {
		if wanted {
			words = append(words, text)
		}
	}
	add(len(object.FileFormat) > 0, spellSettings(object.FileFormat))
	if pipe := object.Pipe; pipe != nil {
		add(true, "auto_ingest = "+either(pipe.AutoIngest, "true", "false"))
	}
	if stage := object.Stage; stage != nil {
		add(stage.URL != "", "url = "+syntax.QuoteString(stage.URL))
		add(formatOf(stage) != nil, "file_format = ("+spellSettings(formatOf(stage))+")")
		add(len(stage.CopyOptions) > 0, "copy_options = ("+spellSettings(stage.CopyOptions)+")")
		add(stage.Directory, "directory = ("+spellSettings(directoryOf(stage))+")")
	}
	return words
}
