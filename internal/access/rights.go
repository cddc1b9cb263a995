package access

import (
	"slices"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
)

// Rights are what a session, or the owner of a definition, may do. The zero Rights allow nothing.
type Rights struct {
	definitions *catalog.Snapshot
	// role is the name to blame in messages.
	role string
	user catalog.ID
	// held has the roles and all that they inherit. It stops short at an administrator's.
	held          []*catalog.Object
	administrator bool
}

// OfRole returns the rights of one role.
func OfRole(definitions *catalog.Snapshot, role string) Rights {
	r := Rights{definitions: definitions.Showing(nil), role: role}
	r.inherit(Role(definitions, role))
	r.inherit(Role(definitions, Public))
	return r
}

// OfUser returns the rights of all a user's roles together. A user that is dropped or disabled has none.
func OfUser(definitions *catalog.Snapshot, id catalog.ID) Rights {
	user := definitions.Get(id)
	if user == nil || isDisabled(user) {
		return Rights{}
	}
	r := Rights{definitions: definitions.Showing(nil), user: id}
	r.inheritFrom(user)
	r.inherit(Role(definitions, Public))
	return r
}

// Using narrows a user's rights to some roles, the first of which is the current one.
// A role that the user does not hold, or no longer does, adds nothing.
func (r Rights) Using(roles ...string) Rights {
	narrowed := Rights{definitions: r.definitions, role: roles[0], user: r.user}
	for _, role := range append(slices.Clip(roles), Public) {
		if !narrowed.administrator && r.HasRole(role) {
			narrowed.inherit(Role(r.definitions, role))
		}
	}
	return narrowed
}

func (r *Rights) inherit(role *catalog.Object) {
	if role == nil || r.administrator || slices.Contains(r.held, role) {
		return
	}
	r.held, r.administrator = append(r.held, role), slices.Contains(administrators, role.Name)
	r.inheritFrom(role)
}

func (r *Rights) inheritFrom(grantee *catalog.Object) {
	for _, role := range RolesOf(r.definitions, grantee) {
		r.inherit(role)
	}
}

// IsAdministrator reports whether the rights are unlimited.
func (r Rights) IsAdministrator() bool { return r.administrator }

// HasRole reports whether the rights include those of a role.
func (r Rights) HasRole(name string) bool {
	return r.administrator || slices.ContainsFunc(r.held, func(role *catalog.Object) bool { return role.Name == name })
}

// Owns reports whether the rights include those of an object's owner.
func (r Rights) Owns(object *catalog.Object) bool { return r.HasRole(object.Owner) }

// holder returns a role that has a wanted grant on an object, or nil.
func (r Rights) holder(on catalog.ID, wanted func(catalog.Grant) bool) *catalog.Object {
	for _, role := range r.held {
		for _, grant := range GrantsOn(role, on) {
			if grant.Future == "" && wanted(grant) {
				return role
			}
		}
	}
	return nil
}

func (r Rights) granted(privilege catalog.Privilege, on catalog.ID) bool {
	return r.holder(on, func(grant catalog.Grant) bool { return grant.Privilege == privilege }) != nil
}

// Holds reports whether a privilege is held on an object, and USAGE on its containers. A nil object is the account.
func (r Rights) Holds(privilege catalog.Privilege, object *catalog.Object) bool {
	if r.administrator || object == nil {
		return r.administrator || r.granted(privilege, catalog.Account)
	}
	return (r.Owns(object) || r.granted(privilege, object.ID)) && r.reaches(object)
}

func (r Rights) reaches(object *catalog.Object) bool {
	if object.Parent == catalog.Account {
		return true
	}
	container := r.definitions.Get(object.Parent)
	return container != nil && r.Holds(Usage, container)
}

// Require is Holds with an error that says what is missing.
func (r Rights) Require(privilege catalog.Privilege, object *catalog.Object) error {
	switch {
	case r.Holds(privilege, object):
		return nil
	case object == nil:
		return r.deny("%s on the account", privilege)
	default:
		return r.deny("%s on %s %s", privilege, object.Kind, object.Name)
	}
}

// RequireCreate asks for the right to make an object of a kind in a container.
func (r Rights) RequireCreate(kind catalog.Kind, parent catalog.ID) error {
	if parent == catalog.Account {
		return r.Require(Create(kind), nil)
	}
	if r.definitions == nil || r.definitions.Get(parent) == nil {
		return r.deny("%s", Create(kind))
	}
	return r.Require(Create(kind), r.definitions.Get(parent))
}

// RequireAdministrator guards a deed that no privilege allows, such as "move the clock".
func (r Rights) RequireAdministrator(deed string) error {
	if r.administrator {
		return nil
	}
	return sqlerr.New(sqlerr.Denied, "insufficient privileges: only an administrator may %s", deed)
}

func (r Rights) deny(missing string, args ...any) error {
	return sqlerr.New(sqlerr.Denied, "insufficient privileges: role %s needs "+missing, append([]any{r.role}, args...)...)
}

// Visible returns the definitions without the objects that the rights do not reach.
func (r Rights) Visible(definitions *catalog.Snapshot) *catalog.Snapshot {
	if r.Holds(ManageGrants, nil) {
		return definitions.Showing(nil)
	}
	return definitions.Showing(r.sees)
}

func (r Rights) sees(object *catalog.Object) bool {
	switch {
	case object.Kind == catalog.KindDatabase, object.Kind == catalog.KindSchema:
		return r.Holds(Usage, object)
	case object.Kind == catalog.KindRole && r.HasRole(object.Name), object.ID == r.user:
		return true
	default:
		return (r.Owns(object) || r.holder(object.ID, func(catalog.Grant) bool { return true }) != nil) && r.reaches(object)
	}
}

// Grantor returns the role in whose name a privilege on an object may be granted or revoked. That takes
// MANAGE GRANTS, ownership, or the privilege WITH GRANT OPTION. A nil object is the account.
func (r Rights) Grantor(privilege catalog.Privilege, object *catalog.Object) (catalog.ID, error) {
	if r.Holds(ManageGrants, nil) || object != nil && r.Holds(Ownership, object) {
		return r.held[0].ID, nil
	}
	if role := r.holder(IDOf(object), func(grant catalog.Grant) bool { return grant.Privilege == privilege && grant.Grantable }); role != nil {
		return role.ID, nil
	}
	return 0, r.deny("ownership, MANAGE GRANTS or a grant option to grant or revoke %s", privilege)
}

// IDOf returns the id of an object, or for nil that of the account.
func IDOf(object *catalog.Object) catalog.ID {
	if object == nil {
		return catalog.Account
	}
	return object.ID
}
