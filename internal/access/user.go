package access

import (
	"crypto/sha1" //nolint:gosec // MySQL's protocol fixes the hash.
	"fmt"
	"strings"

	"github.com/dyntab/dyntab/internal/catalog"
)

// The Properties of a user that are read, and not just recorded.
const (
	DefaultRole      = "DEFAULT_ROLE"
	DefaultWarehouse = "DEFAULT_WAREHOUSE"
	DefaultNamespace = "DEFAULT_NAMESPACE"
	Disabled         = "DISABLED"
)

// HashPassword returns what mysql_native_password checks a client against. The empty password is none.
func HashPassword(password string) string {
	if password == "" {
		return ""
	}
	once := sha1.Sum([]byte(password))           //nolint:gosec // See the import.
	return fmt.Sprintf("*%X", sha1.Sum(once[:])) //nolint:gosec // See the import.
}

// User returns the enabled user with a name, as written or in upper case, or nil.
func User(definitions *catalog.Snapshot, login string) *catalog.Object {
	for _, name := range []string{login, strings.ToUpper(login)} {
		if user := definitions.Lookup(catalog.Account, catalog.KindUser, name); user != nil && !isDisabled(user) {
			return user
		}
	}
	return nil
}

func isDisabled(user *catalog.Object) bool { return user.Properties[Disabled] == "true" }
