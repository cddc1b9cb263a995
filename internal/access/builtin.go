package access

import (
	"errors"
	"slices"
	"time"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
)

// The built-in user, and the built-in roles that code names.
const (
	Root         = "ROOT"
	AccountAdmin = "ACCOUNTADMIN"
	// Public is the role that every user and role holds.
	Public = "PUBLIC"
)

var administrators = []string{AccountAdmin, "ORGADMIN", "SECURITYADMIN", "SYSADMIN", "USERADMIN"}

// Install adds the built-in roles and root to a new catalog, and lets everyone use the containers where sessions start.
func Install(edit *catalog.Edit, newID func() catalog.ID, now time.Time, home ...catalog.ID) (err error) {
	add := func(kind catalog.Kind, name string, usable ...catalog.ID) *catalog.Object {
		object := &catalog.Object{ID: newID(), Kind: kind, Name: name, Owner: AccountAdmin, Created: now, Altered: now}
		for _, id := range usable {
			object.Grants = append(object.Grants, catalog.Grant{On: id, Privilege: Usage, Created: now})
		}
		if kind == catalog.KindUser {
			object.Properties = map[string]string{DefaultRole: AccountAdmin}
		}
		err = errors.Join(err, edit.Put(object))
		return object
	}
	add(catalog.KindRole, Public, home...)
	add(catalog.KindUser, Root, add(catalog.KindRole, AccountAdmin).ID)
	for _, name := range administrators[1:] {
		add(catalog.KindRole, name)
	}
	return err
}

func isBuiltIn(object *catalog.Object) bool {
	return object.Kind == catalog.KindUser && object.Name == Root ||
		object.Kind == catalog.KindRole && (object.Name == Public || slices.Contains(administrators, object.Name))
}

// protectBuiltIn keeps a way in for an administrator, and keeps that way out of other roles' hands.
func protectBuiltIn(definitions *catalog.Snapshot, change catalog.Change) error {
	old, now := change.Old, change.New
	switch {
	case old == nil || !isBuiltIn(old):
		return nil
	case now == nil || now.Name != old.Name || now.Owner != old.Owner:
		return sqlerr.New(sqlerr.Invalid, "%s %s is built in, and cannot be dropped, renamed or given away", old.Kind, old.Name)
	case now.Kind == catalog.KindUser && !OfUser(definitions, now.ID).IsAdministrator():
		return sqlerr.New(sqlerr.Invalid, "user %s must stay an administrator", Root)
	default:
		return nil
	}
}
