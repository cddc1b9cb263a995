package statement

import (
	"strings"

	"github.com/dyntab/dyntab/internal/access"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
)

var userOptions = map[string]option{
	"PASSWORD": textField(
		func(_, password string) (string, error) { return access.HashPassword(password), nil },
		func(user *catalog.Object) *string { return &user.PasswordHash }),
	access.DefaultRole:      nameProperty(),
	access.DefaultWarehouse: nameProperty(),
	access.DefaultNamespace: nameProperty(),
	access.Disabled:         property(boolean),
	"MUST_CHANGE_PASSWORD":  property(oneOf("false")),
	"LOGIN_NAME":            {set: checkLoginName},
	"DISPLAY_NAME":          property(anyText),
	"FIRST_NAME":            property(anyText),
	"LAST_NAME":             property(anyText),
	"EMAIL":                 property(anyText),
	"TYPE":                  property(anyText),
}

func nameProperty() option {
	name := property(anyText)
	name.isName = true
	return name
}

func checkLoginName(user *catalog.Object, option, value string) error {
	if !strings.EqualFold(value, user.Name) {
		return sqlerr.New(sqlerr.Unsupported, "a %s other than the user's name is not supported", option)
	}
	return nil
}

// PasswordHash returns what mysql_native_password checks a user's password against.
// A user with no password may not log in, except for root, whose hash is then "".
func (in *Instance) PasswordHash(login string) (hash string, mayLogIn bool) {
	user := access.User(in.Catalog(), login)
	if user == nil {
		return "", false
	}
	return user.PasswordHash, user.PasswordHash != "" || user.Name == access.Root
}

// logIn gives a new session a user and its defaults. The session of an unknown user can run nothing.
func (s *Session) logIn(definitions *catalog.Snapshot, login string) {
	s.user, s.role = login, access.Public
	user := access.User(definitions, login)
	if user == nil {
		return
	}
	s.userID, s.user, s.warehouse = user.ID, user.Name, user.Properties[access.DefaultWarehouse]
	if role := user.Properties[access.DefaultRole]; s.mayUse(definitions, role) {
		s.role = role
	}
	if home, err := parseName(user.Properties[access.DefaultNamespace]); err == nil {
		s.database, s.schema = home[0], append(home, catalog.PublicSchema)[1]
	}
}

// Rights returns what the session may do now.
func (s *Session) Rights() access.Rights { return s.rightsIn(s.instance.Catalog()) }

func (s *Session) rightsIn(definitions *catalog.Snapshot) access.Rights {
	roles := append([]string{s.role}, s.secondaryRoles...)
	if user := definitions.Get(s.userID); s.allRoles && user != nil {
		for _, role := range access.RolesOf(definitions, user) {
			roles = append(roles, role.Name)
		}
	}
	return s.identity(definitions).Using(roles...)
}

func (s *Session) mayUse(definitions *catalog.Snapshot, role string) bool {
	return access.Role(definitions, role) != nil && s.identity(definitions).HasRole(role)
}

// useRoles carries out USE ROLE and USE SECONDARY ROLES.
func (x *execution) useRoles(statement *syntax.Use) error {
	s := x.session
	var roles []string
	for _, name := range statement.Roles {
		parts, err := x.nameParts(name)
		if err != nil {
			return err
		}
		if len(parts) > 1 || !s.mayUse(x.catalog, parts[0]) {
			return sqlerr.At(name.Pos(), sqlerr.NotFound, "role %s does not exist or is not granted to user %s", strings.Join(parts, "."), s.user)
		}
		roles = append(roles, parts[0])
	}
	if statement.Kind == syntax.RoleObject {
		s.role = roles[0]
	} else {
		s.secondaryRoles, s.allRoles = roles, statement.AllRoles
	}
	if !s.rightsIn(x.catalog).IsAdministrator() {
		s.history.withhold()
	}
	return nil
}
