package access

import (
	"cmp"
	"slices"
	"sort"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
)

// Role returns the role of a name, visible or not, or nil.
func Role(definitions *catalog.Snapshot, name string) *catalog.Object {
	return definitions.Showing(nil).Lookup(catalog.Account, catalog.KindRole, name)
}

// RolesOf returns the roles that were granted to a user or role directly.
func RolesOf(definitions *catalog.Snapshot, grantee *catalog.Object) []*catalog.Object {
	var roles []*catalog.Object
	for _, grant := range grantee.Grants {
		if grant.Privilege != Usage {
			continue
		}
		if role := definitions.Get(grant.On); role != nil && role.Kind == catalog.KindRole {
			roles = append(roles, role)
		}
	}
	return roles
}

// Grantees returns all roles and then all users, visible or not.
func Grantees(definitions *catalog.Snapshot) []*catalog.Object {
	all := definitions.Showing(nil)
	return append(all.Children(catalog.Account, catalog.KindRole), all.Children(catalog.Account, catalog.KindUser)...)
}

// GrantsOn returns a grantee's grants on one object, future ones included.
func GrantsOn(grantee *catalog.Object, on catalog.ID) []catalog.Grant {
	grants := grantee.Grants
	grants = grants[sort.Search(len(grants), func(i int) bool { return grants[i].On >= on }):]
	return grants[:sort.Search(len(grants), func(i int) bool { return grants[i].On > on })]
}

func compareGrants(a, b catalog.Grant) int {
	return cmp.Or(cmp.Compare(a.On, b.On), cmp.Compare(a.Future, b.Future), cmp.Compare(a.Privilege, b.Privilege))
}

// Give adds grants to a user or role. One that it has already can only gain the grant option.
func Give(edit *catalog.Edit, to catalog.ID, grants ...catalog.Grant) error {
	if len(grants) == 0 {
		return nil
	}
	grantee := edit.Get(to).Clone()
	for _, grant := range grants {
		if err := checkGrant(edit.Snapshot, grantee, grant); err != nil {
			return err
		}
		if i, held := slices.BinarySearchFunc(grantee.Grants, grant, compareGrants); held {
			grantee.Grants[i].Grantable = grantee.Grants[i].Grantable || grant.Grantable
		} else {
			grantee.Grants = slices.Insert(grantee.Grants, i, grant)
		}
	}
	return edit.Put(grantee)
}

func checkGrant(definitions *catalog.Snapshot, grantee *catalog.Object, grant catalog.Grant) error {
	role := definitions.Get(grant.On)
	if role != nil && role.Kind == catalog.KindRole && grant.Privilege == Usage && inherits(definitions, role, grantee.ID, map[catalog.ID]bool{}) {
		return sqlerr.New(sqlerr.Invalid, "granting role %s to role %s would make a cycle", role.Name, grantee.Name)
	}
	if grant.Privilege != Ownership {
		return nil
	}
	for _, other := range Grantees(definitions) {
		if _, held := slices.BinarySearchFunc(other.Grants, grant, compareGrants); held && other.ID != grantee.ID {
			return sqlerr.New(sqlerr.Exists, "role %s already has the ownership of these future objects; revoke that first", other.Name)
		}
	}
	return nil
}

func inherits(definitions *catalog.Snapshot, role *catalog.Object, from catalog.ID, seen map[catalog.ID]bool) bool {
	seen[role.ID] = true
	return role.ID == from || slices.ContainsFunc(RolesOf(definitions, role), func(inner *catalog.Object) bool {
		return !seen[inner.ID] && inherits(definitions, inner, from, seen)
	})
}

// Revocation says how to take a grant away.
type Revocation struct {
	// OptionOnly leaves the privilege, and takes the right to grant it.
	OptionOnly bool
	// Cascade also takes the grants that were made by the grant option, which are otherwise an error.
	Cascade bool
	// By, unless 0, spares the grants that other roles made.
	By catalog.ID
}

// Take removes a grant from a user or role, if it has it.
func (how Revocation) Take(edit *catalog.Edit, from catalog.ID, grant catalog.Grant) error {
	i, held := slices.BinarySearchFunc(edit.Get(from).Grants, grant, compareGrants)
	if !held || how.By != 0 && edit.Get(from).Grants[i].By != how.By {
		return nil
	}
	grantee := edit.Get(from).Clone()
	grant, grantee.Grants[i].Grantable = grantee.Grants[i], false
	if !how.OptionOnly {
		grantee.Grants = slices.Delete(grantee.Grants, i, i+1)
	}
	if err := edit.Put(grantee); err != nil || !grant.Grantable {
		return err
	}
	for _, other := range Grantees(edit.Snapshot) {
		i, held := slices.BinarySearchFunc(other.Grants, grant, compareGrants)
		if !held || other.Grants[i].By != from {
			continue
		}
		if !how.Cascade {
			return sqlerr.New(sqlerr.Invalid, "role %s has granted %s to role %s; add CASCADE to revoke that too", grantee.Name, grant.Privilege, other.Name)
		}
		if err := (Revocation{Cascade: true, By: from}).Take(edit, other.ID, grant); err != nil {
			return err
		}
	}
	return nil
}

// CopyGrants gives each role what it holds on one object on another as well.
func CopyGrants(edit *catalog.Edit, from, to catalog.ID) error {
	for _, grantee := range Grantees(edit.Snapshot) {
		grants := slices.Clone(GrantsOn(grantee, from))
		for i := range grants {
			grants[i].On = to
		}
		if err := Give(edit, grantee.ID, grants...); err != nil {
			return err
		}
	}
	return nil
}

// DropGrants removes the grants that are unwanted from every user and role.
func DropGrants(edit *catalog.Edit, unwanted func(catalog.Grant) bool) error {
	for _, grantee := range Grantees(edit.Snapshot) {
		if !slices.ContainsFunc(grantee.Grants, unwanted) {
			continue
		}
		grantee = grantee.Clone()
		grantee.Grants = slices.DeleteFunc(grantee.Grants, unwanted)
		if err := edit.Put(grantee); err != nil {
			return err
		}
	}
	return nil
}

// SetOwner hands an object to a role.
func SetOwner(edit *catalog.Edit, id catalog.ID, role string) error {
	object := edit.Get(id).Clone()
	object.Owner = role
	return edit.Put(object)
}
