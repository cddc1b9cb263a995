package syntax

// TaskObject is the kind of a task.
const TaskObject ObjectKind = "TASK"

// CreateTask is CREATE TASK, with a Body or as a Clone.
type CreateTask struct {
	Creation
	After []Name
	// When and Body are source text.
	When, Body string
	Clone      Name
}

// ExecuteTask is EXECUTE TASK name [RETRY LAST | USING CONFIG = 'json'].
type ExecuteTask struct {
	Place
	Name      Name
	RetryLast bool
	Config    string
}

// ChangeAfter is ADD AFTER or REMOVE AFTER.
type ChangeAfter struct {
	Place
	Remove bool
	Tasks  []Name
}

// SetWhen is MODIFY WHEN, or with no Text, REMOVE WHEN.
type SetWhen struct {
	Place
	Text string
}

// SetBody is MODIFY AS.
type SetBody struct {
	Place
	Text string
}

func (*CreateTask) statement()  {}
func (*ExecuteTask) statement() {}

func (*ChangeAfter) action() {}
func (*SetWhen) action()     {}
func (*SetBody) action()     {}

func (p *parser) createTask(task *CreateTask) Statement {
	if task.Clone = p.original("CLONE"); !task.Clone.IsZero() {
		task.Options = p.options()
		return task
	}
	for {
		switch {
		case p.option(&task.Options):
		case task.After == nil && p.accept("AFTER", ", AFTER"):
			task.After = list(p, p.nameOrString)
		case task.When == "" && p.accept("WHEN"):
			task.When = p.fragment().Text
		case p.accept("AS"):
			task.Body = p.taskBody()
			return task
		default:
			p.expected("an option such as SCHEDULE = '5 minutes', AFTER, WHEN or AS")
		}
	}
}

// taskBody reads a statement, or a string that holds one, and returns the statement's text.
func (p *parser) taskBody() string {
	defer p.leave(p.enter())
	if start := p.next; p.peek().kind != stringToken {
		p.chain()
		return p.textFrom(start)
	}
	body := p.routineBody()
	if _, err := Parse(body.Text); err != nil {
		panic(failure{body.Locate(err)})
	}
	return body.Text
}

// programAction reads an action that only a task or a procedure has, or returns nil.
func (p *parser) programAction(kind ObjectKind) Action {
	switch t, at := p.peek(), p.place(); {
	case kind == ProcedureObject && p.accept("EXECUTE AS CALLER", "EXECUTE AS OWNER"):
		return &SetRights{Place: at, AsCaller: p.token(p.next - 1).is("CALLER")}
	case kind == ModelObject:
		return p.modelAction()
	case kind != TaskObject:
		return nil
	case p.accept("ADD AFTER", "REMOVE AFTER"):
		return &ChangeAfter{Place: at, Remove: t.is("REMOVE"), Tasks: list(p, p.nameOrString)}
	case p.accept("MODIFY WHEN"):
		return &SetWhen{Place: at, Text: p.fragment().Text}
	case p.accept("REMOVE WHEN"):
		return &SetWhen{Place: at}
	case p.accept("MODIFY AS"):
		return &SetBody{Place: at, Text: p.taskBody()}
	default:
		return nil
	}
}

func (p *parser) executeTask(at Place) Statement {
	execute := &ExecuteTask{Place: at, Name: p.name(), RetryLast: p.accept("RETRY LAST")}
	p.refuse("RETRY GRAPH RUN GROUP")
	if !execute.RetryLast && p.accept("USING CONFIG =") {
		execute.Config = p.stringValue()
	}
	return execute
}
