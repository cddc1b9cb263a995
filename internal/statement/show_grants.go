package statement

import (
	"slices"
	"strings"

	"github.com/dyntab/dyntab/internal/access"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/statement/metadata"
	"github.com/dyntab/dyntab/internal/syntax"
)

func (x *execution) showGrants(statement *syntax.ShowGrants) (*Result, error) {
	subject, err := x.grantSubject(statement)
	if err != nil {
		return nil, err
	}
	shown := reportOf("created_on TIMESTAMP, privilege, granted_on, name, granted_to, grantee_name, grant_option, granted_by")
	ofRoles := statement.Of || statement.To && statement.Kind == syntax.UserObject
	switch {
	case statement.Future:
		shown = reportOf("created_on TIMESTAMP, privilege, grant_on, name, grant_to, grantee_name, grant_option")
	case ofRoles:
		shown = reportOf("created_on TIMESTAMP, role, granted_to, grantee_name, granted_by")
	}
	for _, grantee := range access.Grantees(x.catalog) {
		if statement.To && grantee != subject {
			continue
		}
		grants := grantee.Grants
		if !ofRoles {
			grants = slices.Concat(x.ownerships(grantee), grants)
		}
		for _, grant := range grants {
			on := x.catalog.Get(grant.On)
			if on == nil && grant.On != catalog.Account {
				continue // It is kept for UNDROP.
			}
			if (statement.To || on == subject) && (grant.Future != "") == statement.Future && (on == nil || x.catalog.Shows(on)) {
				shown.addRecord(x.grantRecord(grantee, grant))
			}
		}
	}
	return shown.result(), nil
}

// grantSubject returns the object that SHOW GRANTS is about, or nil for the account.
func (x *execution) grantSubject(statement *syntax.ShowGrants) (*catalog.Object, error) {
	switch {
	case statement.Kind == syntax.AccountObject:
		return nil, x.rights.Require(access.ManageGrants, nil)
	case statement.Name.IsZero():
		return x.catalog.Get(x.session.userID), nil
	default:
		return x.resolve(catalogKind(statement.Kind), statement.Name)
	}
}

// ownerships spells what a role owns as grants.
func (x *execution) ownerships(role *catalog.Object) (grants []catalog.Grant) {
	for object := range x.catalog.All() {
		if role.Kind == catalog.KindRole && object.Owner == role.Name && object.Session == 0 {
			grants = append(grants, catalog.Grant{On: object.ID, Privilege: access.Ownership, Grantable: true, By: role.ID, Created: object.Created})
		}
	}
	return grants
}

func (x *execution) grantRecord(grantee *catalog.Object, grant catalog.Grant) metadata.Record {
	kind, name, by := access.AccountKind, "", ""
	if object := x.catalog.Get(grant.On); object != nil {
		kind, name = object.Kind, x.catalog.QualifiedName(object)+object.Signature
	}
	if grant.Future != "" {
		kind, name = grant.Future, name+".<"+grant.Future.SQL()+">"
	}
	if grantor := x.catalog.Get(grant.By); grantor != nil {
		by = grantor.Name
	}
	on := strings.ReplaceAll(kind.SQL(), " ", "_")
	return metadata.Record{
		"created_on": grant.Created, "privilege": grant.Privilege, "granted_on": on, "grant_on": on, "name": name, "role": name,
		"granted_to": grantee.Kind.SQL(), "grant_to": grantee.Kind.SQL(), "grantee_name": grantee.Name,
		"grant_option": grant.Grantable, "granted_by": by,
	}
}
