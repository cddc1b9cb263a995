package catalog

import "time"

// Privilege is the right to do one thing to an object, spelled as in SQL.
type Privilege string

// Grant is a privilege that a role holds. A role or user that was granted a role holds USAGE on it.
type Grant struct {
	// On is an object, or Account.
	On ID
	// Future, if set, makes this a grant on the objects of that kind that come to be created within On.
	Future    Kind `json:",omitzero"`
	Privilege Privilege
	// Grantable is WITH GRANT OPTION.
	Grantable bool `json:",omitzero"`
	// By is the role that made the grant.
	By      ID `json:",omitzero"`
	Created time.Time
}
