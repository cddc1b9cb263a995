package statement

import (
	"cmp"
	"slices"

	"github.com/dyntab/dyntab/internal/access"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/routine"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/planner"
)

// Access is enforced in three places. A statement's catalog hides what its role may not see,
// the resolver asks for SELECT on all that a query reads, and authorize asks for the rest.

// limitTo makes the statement see and read with some rights.
func (x *execution) limitTo(rights access.Rights) {
	x.rights, x.catalog = rights, rights.Visible(x.catalog)
}

// asOwnerOf returns the statement as the text of a definition sees it. The session's
// temporary objects cannot stand in for the sources of another role's definition.
func (x *execution) asOwnerOf(object *catalog.Object) *execution {
	owner := *x
	if !x.rights.Owns(object) {
		owner.catalog = x.catalog.For(0)
	}
	owner.limitTo(access.OfRole(x.catalog, object.Owner))
	return &owner
}

// authorize refuses a statement that the session may not run. One that is not listed is for administrators.
func (x *execution) authorize() error {
	if x.rights.IsAdministrator() {
		return nil
	}
	if !x.session.identity(x.catalog).HasRole(access.Public) {
		return sqlerr.New(sqlerr.Denied, "user %s does not exist or is disabled", x.session.user)
	}
	switch s := x.request.Statement.(type) {
	case *syntax.Query, *syntax.Show, *syntax.ShowGrants, *syntax.Describe, *syntax.Use, *syntax.Begin, *syntax.Commit, *syntax.Rollback,
		*syntax.SetVariables, *syntax.UnsetVariables, *syntax.AlterSession:
		return nil
	case *syntax.Grant:
		return nil // who may grant depends on each object and privilege
	case *syntax.Insert:
		if s.Overwrite {
			return x.need(catalog.KindTable, s.Table, access.Insert, access.Delete)
		}
		return x.need(catalog.KindTable, s.Table, access.Insert)
	case *syntax.Update:
		return x.need(catalog.KindTable, s.Target.Name, access.Update)
	case *syntax.Delete:
		return x.need(catalog.KindTable, s.Target.Name, access.Delete)
	case *syntax.Merge:
		return x.need(catalog.KindTable, s.Target.Name, mergePrivileges(s)...)
	case *syntax.Truncate:
		return x.need(catalog.KindTable, s.Table, access.Truncate)
	case *syntax.CreateObject:
		return x.needToCreate(catalogKind(s.Kind), &s.Creation, s.Clone)
	case *syntax.CreateTable:
		return x.needToCreate(catalog.KindTable, &s.Creation, s.Clone)
	case *syntax.CreateStream:
		return x.needToCreate(catalog.KindStream, &s.Creation, s.Clone)
	case *syntax.CreateView:
		return x.needToCreate(catalog.KindView, &s.Creation, syntax.Name{})
	case *syntax.CreateDynamicTable:
		return cmp.Or(x.needToCreate(catalog.KindDynamicTable, &s.Creation, s.Clone), x.need(catalog.KindTable, s.BackfillFrom, access.Select))
	case *syntax.CreateRoutine:
		return x.needToCreate(catalogKind(s.Kind), &s.Creation, syntax.Name{})
	case *syntax.CreateModel:
		return x.needToCreate(catalog.KindModel, &s.Creation, syntax.Name{})
	case *syntax.CreateTask:
		return x.needToCreate(catalog.KindTask, &s.Creation, s.Clone)
	case *syntax.Block, *syntax.ExecuteImmediate, *syntax.CallProcedure:
		return nil // each statement inside is judged in its turn, and a procedure once its overload is known
	case *syntax.ExecuteTask:
		return x.need(catalog.KindTask, s.Name, access.Operate)
	case *syntax.Alter:
		return x.needToAlter(s)
	case *syntax.Comment:
		object, _, err := x.commented(s)
		return x.needOn(object, err, s.Name, access.Ownership)
	case *syntax.Drop:
		return x.need(catalogKind(s.Kind), s.Name, access.Ownership)
	case *syntax.Undrop:
		return x.needToUndrop(s)
	case *syntax.Refresh:
		for _, table := range s.Tables {
			if err := x.need(catalog.KindTable, table, access.Operate); err != nil {
				return err
			}
		}
		return nil
	case *syntax.Check:
		return x.need(catalog.KindTable, s.Table, access.Select)
	case *syntax.Explain:
		return x.need(catalog.KindTable, s.DynamicTable, access.Monitor)
	case syntax.FileStatement:
		return nil // each asks as it finds its table and stage
	case *syntax.Backup:
		return x.rights.RequireAdministrator("take a backup")
	case *syntax.AdvanceClock:
		return x.rights.RequireAdministrator("move the clock")
	default:
		return x.rights.RequireAdministrator("run this statement")
	}
}

// need asks for privileges on a named object, if a name was given.
func (x *execution) need(kind catalog.Kind, name syntax.Name, privileges ...catalog.Privilege) error {
	if name.IsZero() {
		return nil
	}
	object, err := x.resolve(kind, name)
	return x.needOn(object, err, name, privileges...)
}

// needOn takes the outcome of looking for an object. It leaves a missing one to the statement, which may say IF EXISTS.
func (x *execution) needOn(object *catalog.Object, err error, name syntax.Name, privileges ...catalog.Privilege) error {
	if excused(err, true) {
		return nil
	}
	for i := 0; i < len(privileges) && err == nil; i++ {
		err = x.rights.Require(privileges[i], object)
	}
	return sqlerr.Locate(err, name.Pos())
}

func mergePrivileges(statement *syntax.Merge) (needed []catalog.Privilege) {
	byAction := [...]catalog.Privilege{syntax.MergeInsert: access.Insert, syntax.MergeUpdate: access.Update, syntax.MergeDelete: access.Delete}
	for _, clause := range statement.Clauses {
		needed = append(needed, byAction[clause.Action])
	}
	return needed
}

// needToCreate asks the current role alone for the right to create, since that role will be the owner.
func (x *execution) needToCreate(kind catalog.Kind, head *syntax.Creation, cloneOf syntax.Name) error {
	parent, name, err := x.place(kind, head.Name)
	if err != nil {
		return err
	}
	user, made := x.session.identity(x.catalog), &catalog.Object{Parent: parent, Kind: kind, Name: name}
	if made.Signature, err = routine.Signature(head.Name); err != nil {
		return err
	}
	switch {
	case !user.HasRole(x.session.role) || access.Role(x.catalog, x.session.role) == nil:
		err = sqlerr.New(sqlerr.Denied, "insufficient privileges: user %s no longer holds role %s", x.session.user, x.session.role)
	case head.Temporary:
		made.Session, err = x.session.id, x.rights.Require(access.Usage, x.catalog.Get(parent))
	default:
		err = user.Using(x.session.role).RequireCreate(kind, parent)
	}
	if holder := nameHolder(x.catalog, made); err == nil && holder != nil && (head.OrReplace || head.OrAlter) {
		err = x.rights.Require(access.Ownership, holder)
	}
	if err != nil || cloneOf.IsZero() {
		return sqlerr.Locate(err, head.Name.Pos())
	}
	source, err := x.resolve(kind, cloneOf)
	if err != nil {
		return err
	}
	return sqlerr.Locate(x.needToClone(source), cloneOf.Pos())
}

// needToClone asks for the right to read an object, and all that the role sees in it.
func (x *execution) needToClone(source *catalog.Object) error {
	err := x.rights.Require(access.Usage, source)
	if source.Kind.Namespace() == catalog.KindTable {
		err = x.rights.Require(access.Select, source)
	}
	if source.Task != nil {
		err = x.rights.Require(access.Monitor, source)
	}
	if x.isSecret(source) || source.Model != nil || source.Kind == catalog.KindUser || source.Kind == catalog.KindRole {
		err = x.rights.Require(access.Ownership, source)
	}
	for _, kind := range catalog.Kinds() {
		if kind.Container() != source.Kind || kind.Namespace() != kind {
			continue
		}
		for _, child := range x.catalog.Children(source.ID, kind) {
			err = cmp.Or(err, x.needToClone(child))
		}
	}
	return err
}

func (x *execution) needToAlter(statement *syntax.Alter) error {
	object, err := x.alteredObject(statement)
	if err != nil {
		return x.needOn(nil, err, statement.Name)
	}
	for _, action := range statement.Actions {
		if !x.isSelfService(object, action) {
			err = cmp.Or(err, x.rights.Require(privilegeToAlter(object, action), object))
		}
		switch action := action.(type) {
		case *syntax.Swap:
			err = cmp.Or(err, x.need(object.Kind, action.With, access.Ownership))
		case *syntax.Rename:
			parent, _, missing := x.place(object.Kind, action.To)
			if err = cmp.Or(err, missing); err == nil && parent != object.Parent {
				err = x.rights.RequireCreate(object.Kind, parent)
			}
		}
	}
	return sqlerr.Locate(err, statement.Name.Pos())
}

func privilegeToAlter(object *catalog.Object, action syntax.Action) catalog.Privilege {
	_, suspends := action.(*syntax.Suspend)
	_, sets := action.(*syntax.SetOptions)
	switch {
	case object.Pipe != nil && setsOnly(action, "PIPE_EXECUTION_PAUSED"),
		suspends && (object.Dynamic != nil || object.Task != nil || object.Kind == catalog.KindWarehouse),
		object.Dynamic != nil && setsOnly(action, "TARGET_LAG", "WAREHOUSE", "INITIALIZATION_WAREHOUSE"):
		return access.Operate
	case sets && slices.Contains(access.All(object.Kind), access.Modify):
		return access.Modify
	default:
		return access.Ownership
	}
}

// isSelfService reports whether an action changes only the session's own user's password or defaults.
func (x *execution) isSelfService(object *catalog.Object, action syntax.Action) bool {
	return object.ID == x.session.userID && x.session.owner == "" && setsOnly(action, "PASSWORD", access.DefaultRole, access.DefaultWarehouse, access.DefaultNamespace)
}

func setsOnly(action syntax.Action, names ...string) bool {
	set, is := action.(*syntax.SetOptions)
	return is && !slices.ContainsFunc(set.Options, func(option syntax.Option) bool { return !slices.Contains(names, option.Name) })
}

// isSecret reports whether an object is a secure view or routine of another role's, whose text is not to be shown.
func (x *execution) isSecret(object *catalog.Object) bool {
	return object != nil && (object.View != nil && object.View.Secure || object.Routine != nil && object.Routine.Secure) && !x.rights.Owns(object)
}

// checkExplainable refuses to show a plan that would give away the query of a secure view.
func (x *execution) checkExplainable(query *planner.Query) error {
	for _, source := range query.Dependencies {
		if view := x.catalog.Get(catalog.ID(source.ID)); x.isSecret(view) {
			return x.rights.Require(access.Ownership, view)
		}
	}
	return nil
}

// mayMonitor reports whether the history of a dynamic table or a task may be shown. That of a dropped one is for administrators.
func (x *execution) mayMonitor(id catalog.ID) bool {
	table := x.catalog.Get(id)
	return x.rights.IsAdministrator() || table != nil && (x.rights.Holds(access.Monitor, table) || table.Task != nil && x.rights.Holds(access.Operate, table))
}
