package metadata

import (
	"encoding/json"
	"slices"

	"github.com/dyntab/dyntab/internal/catalog"
)

var (
	modelListing = Listing{Kinds: []catalog.Kind{catalog.KindModel}, rows: modelRecords,
		Headings: "created_on TIMESTAMP, name, model_type, database_name, schema_name, comment, owner, default_version_name, versions, aliases"}
	versionListing = Listing{Kinds: []catalog.Kind{catalog.KindModel}, rows: versionRecords,
		Headings: "created_on TIMESTAMP, name, aliases, comment, database_name, schema_name, model_name, is_default_version, functions"}
)

func modelRecords(in *Inspector, object *catalog.Object) ([]Record, error) {
	var names []string
	aliases := map[string]string{}
	for _, version := range object.Model.Versions {
		names = append(names, version.Name)
		for _, alias := range object.Model.Aliases(&version) {
			aliases[alias] = version.Name
		}
	}
	return []Record{in.recordOf(object).with(Record{
		"model_type": "USER_MODEL", "default_version_name": object.Model.Default, "versions": jsonText(names), "aliases": jsonText(aliases),
	})}, nil
}

func versionRecords(in *Inspector, object *catalog.Object) ([]Record, error) {
	var records []Record
	for _, version := range object.Model.Versions {
		var methods []string
		for _, method := range version.Methods {
			methods = append(methods, method.Name)
		}
		slices.Sort(methods)
		records = append(records, in.recordOf(object).with(Record{
			"created_on": version.Created, "name": version.Name, "comment": orNull(version.Comment), "model_name": object.Name,
			"aliases": jsonText(append([]string{}, object.Model.Aliases(&version)...)), "functions": jsonText(slices.Compact(methods)),
			"is_default_version": version.Name == object.Model.Default,
		}))
	}
	return records, nil
}

func jsonText[T []string | map[string]string](names T) string {
	text, _ := json.Marshal(names) // Strings always have a form in JSON.
	return string(text)
}
