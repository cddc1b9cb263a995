package statement

import (
	"slices"

	"github.com/dyntab/dyntab/internal/access"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
)

// grantChange is a GRANT or REVOKE whose names are resolved.
type grantChange struct {
	*syntax.Grant
	x       *execution
	grantee *catalog.Object
	// objects are what the privileges are on. Nil stands for the account.
	objects    []*catalog.Object
	privileges []catalog.Privilege
}

func (x *execution) grant(statement *syntax.Grant) (*Result, error) {
	g := &grantChange{Grant: statement, x: x}
	if err := g.resolve(); err != nil {
		return nil, err
	}
	err := x.commitEdit(func(edit *catalog.Edit) error {
		for _, object := range append(slices.Clip(g.objects), g.grantee) {
			if object != nil && edit.Get(object.ID) != object {
				return errStale
			}
		}
		if slices.Contains(g.privileges, access.Ownership) && !g.Future {
			return g.transfer(edit)
		}
		return g.apply(edit)
	})
	if err == nil && statement.InKind != "" && !statement.Future {
		return status("Statement executed successfully. %d objects affected.", len(g.objects)), nil
	}
	return succeeded(), sqlerr.Locate(err, statement.Pos())
}

func (g *grantChange) resolve() (err error) {
	// Anyone with something to grant may name any role to grant it to.
	anywhere := *g.x
	anywhere.catalog = g.x.catalog.Showing(nil)
	if g.grantee, err = anywhere.find(catalogKind(g.GranteeKind), g.Grantee); err != nil {
		return err
	}
	for _, name := range g.Roles {
		role, err := g.x.find(catalog.KindRole, name)
		if err != nil {
			return err
		}
		if role.Name != access.Public {
			g.objects, g.privileges = append(g.objects, role), []catalog.Privilege{access.Usage}
		}
	}
	if g.Roles != nil {
		return nil
	}
	if err := g.resolveObjects(); err != nil {
		return err
	}
	return g.resolvePrivileges()
}

func (g *grantChange) resolveObjects() error {
	x, kind := g.x, catalogKind(g.Kind)
	switch {
	case kind == access.AccountKind:
		g.objects = []*catalog.Object{nil}
		return nil
	case g.InKind == "":
		object, err := x.resolve(kind, g.Name)
		if err == nil {
			g.objects = []*catalog.Object{object}
		} else if excused(err, kind == catalog.KindWarehouse) {
			return nil // the default worker pool is open to all
		}
		return err
	}
	container, err := x.find(catalogKind(g.InKind), g.Name)
	switch {
	case err != nil:
		return err
	case kind.Namespace() == "" && g.Kind.IsForeign():
		// There is no object of a kind that is not supported, and will be none.
	case kind.Container() != container.Kind && kind.Container() != catalog.KindSchema:
		return sqlerr.At(g.Name.Pos(), sqlerr.Invalid, "a %s holds no objects of the kind %s", container.Kind, g.Kind)
	case g.Future:
		g.objects = []*catalog.Object{container}
	default:
		g.objects = slices.DeleteFunc(x.catalog.For(0).Within(container.ID, kind), func(object *catalog.Object) bool { return object.Kind != kind })
	}
	return nil
}

func (g *grantChange) resolvePrivileges() error {
	kind := catalogKind(g.Kind)
	if len(g.objects) == 0 {
		return nil
	}
	if g.InKind == "" && g.objects[0] != nil {
		kind = g.objects[0].Kind
	}
	if g.Privileges == nil {
		g.privileges = access.All(kind)
	}
	if g.Privileges == nil && g.Revoke {
		for _, object := range g.objects {
			for _, held := range access.GrantsOn(g.grantee, access.IDOf(object)) {
				if held.Future == "" && !slices.Contains(g.privileges, held.Privilege) {
					g.privileges = append(g.privileges, held.Privilege)
				}
			}
		}
	}
	for _, written := range g.Privileges {
		privilege := catalog.Privilege(written.Name)
		if err := access.CheckApplies(privilege, kind); err != nil {
			return sqlerr.Locate(err, written.Pos())
		}
		if privilege == access.Ownership && (len(g.Privileges) > 1 || g.Revoke && !g.Future) {
			return sqlerr.At(written.Pos(), sqlerr.Invalid, "OWNERSHIP can only be granted, and on its own")
		}
		g.privileges = append(g.privileges, privilege)
	}
	return nil
}

func (g *grantChange) apply(edit *catalog.Edit) error {
	rights := g.x.rights
	var given []catalog.Grant
	for _, object := range g.objects {
		for _, privilege := range g.privileges {
			grant := catalog.Grant{On: access.IDOf(object), Privilege: privilege, Grantable: g.GrantOption, Created: g.x.env.Now}
			var err error
			if grant.By, err = rights.Grantor(privilege, object); err == nil && g.Future {
				grant.Future, err = catalogKind(g.Kind), rights.Require(access.ManageGrants, nil)
			}
			if err == nil && g.Revoke {
				err = g.revocation(object, grant.By).Take(edit, g.grantee.ID, grant)
			} else {
				given = append(given, grant)
			}
			if err != nil {
				return err
			}
		}
	}
	return access.Give(edit, g.grantee.ID, given...)
}

// revocation lets a role that has only a grant option revoke only what it granted.
func (g *grantChange) revocation(object *catalog.Object, grantor catalog.ID) access.Revocation {
	how := access.Revocation{OptionOnly: g.GrantOption, Cascade: g.Cascade}
	if rights := g.x.rights; !rights.Holds(access.ManageGrants, nil) && !rights.Holds(access.Ownership, object) {
		how.By = grantor
	}
	return how
}

// transfer carries out GRANT OWNERSHIP. A definition reads with its owner's rights,
// so an owner may hand it only to a role whose rights it has already.
func (g *grantChange) transfer(edit *catalog.Edit) error {
	rights := g.x.rights
	transferred := map[catalog.ID]bool{}
	for _, object := range g.objects {
		if !rights.Holds(access.Ownership, object) || !rights.HasRole(g.grantee.Name) {
			if err := rights.Require(access.ManageGrants, nil); err != nil {
				return err
			}
		}
		if err := access.SetOwner(edit, object.ID, g.grantee.Name); err != nil {
			return err
		}
		transferred[object.ID] = true
	}
	return access.DropGrants(edit, func(grant catalog.Grant) bool { return g.RevokeCurrent && transferred[grant.On] && grant.Future == "" })
}
