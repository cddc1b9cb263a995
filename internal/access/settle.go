package access

import (
	"cmp"
	"slices"

	"github.com/dyntab/dyntab/internal/catalog"
)

// Settle completes an edit with what follows from it. New objects get their future grants,
// those gone for good lose their grants, and the objects of a renamed or dropped role keep an owner.
// It refuses an edit that would damage a built-in role or root.
func Settle(edit *catalog.Edit, base *catalog.Snapshot) error {
	dropped := map[catalog.ID]bool{}
	for _, change := range edit.ChangesSince(base) {
		err := protectBuiltIn(edit.Snapshot, change)
		switch {
		case err != nil:
		case change.Old == nil:
			err = applyFutureGrants(edit, change.New)
		case change.Old.Kind == catalog.KindRole:
			err = passOnObjects(edit, change)
		}
		if err != nil {
			return err
		}
		if change.New == nil {
			dropped[change.Old.ID] = true
		}
	}
	if len(dropped) == 0 {
		return nil
	}
	return DropGrants(edit, func(grant catalog.Grant) bool { return dropped[grant.On] })
}

// applyFutureGrants uses those of the nearest container that has any for the kind of object.
func applyFutureGrants(edit *catalog.Edit, object *catalog.Object) error {
	found := object.Session != 0
	for container := object.Parent; container != catalog.Account && !found; container = edit.Get(container).Parent {
		for _, role := range Grantees(edit.Snapshot) {
			for _, grant := range GrantsOn(role, container) {
				if grant.Future != object.Kind {
					continue
				}
				found = true
				if err := applyFutureGrant(edit, role, grant, object); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func applyFutureGrant(edit *catalog.Edit, role *catalog.Object, grant catalog.Grant, object *catalog.Object) error {
	if grant.Privilege == Ownership {
		return SetOwner(edit, object.ID, role.Name)
	}
	grant.On, grant.Future, grant.Created = object.ID, "", object.Created
	return Give(edit, role.ID, grant)
}

// passOnObjects gives the objects of a role to its new name, or if it was dropped, to its owner.
func passOnObjects(edit *catalog.Edit, role catalog.Change) error {
	heir := cmp.Or(role.New, Role(edit.Snapshot, role.Old.Owner), Role(edit.Snapshot, AccountAdmin))
	if role.New != nil && role.New.Name == role.Old.Name {
		return nil
	}
	edit.PassOnDropped(role.Old.Name, heir.Name)
	for _, object := range slices.Collect(edit.All()) {
		if object.Owner != role.Old.Name {
			continue
		}
		if err := SetOwner(edit, object.ID, heir.Name); err != nil {
			return err
		}
	}
	return nil
}
