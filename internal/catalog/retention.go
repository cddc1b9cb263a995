package catalog

import "strconv"

// InheritedDefaults has the properties that an object takes from its containers, and their values if none sets them.
var InheritedDefaults = map[string]string{RetentionDays: "1", ExtensionDays: "14"}

// Inherited returns the value of such a property for an object, and the object or container that sets it, or nil.
func (s *Snapshot) Inherited(object *Object, property string) (value string, setBy *Object) {
	for ; object != nil; object = s.Get(object.Parent) {
		if value, set := object.Properties[property]; set {
			return value, object
		}
	}
	return InheritedDefaults[property], nil
}

// Retention returns for how many days an object's changes are kept, and the object itself once it is dropped.
func (s *Snapshot) Retention(object *Object) int {
	days := s.days(object, RetentionDays)
	if object.Transient || object.Session != 0 {
		return min(days, 1)
	}
	return days
}

// ExtendedRetention returns for how many days a table's changes are kept for a reader that has fallen behind.
func (s *Snapshot) ExtendedRetention(table *Object) int {
	return max(s.Retention(table), s.days(table, ExtensionDays))
}

func (s *Snapshot) days(object *Object, property string) int {
	value, _ := s.Inherited(object, property)
	days, _ := strconv.Atoi(value) // It was checked when it was set.
	return days
}
