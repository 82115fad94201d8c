package check

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ael-lang/ael/core/agent"
	"github.com/ael-lang/ael/core/lang/syntax"
	"github.com/ael-lang/ael/core/lang/types"
	"github.com/ael-lang/ael/core/project"
)

// An Edge is a checked declaration.
type Edge struct {
	agent.Rules
	Syntax *syntax.Edge
	File   *syntax.File
	// Reply is [types.VoidType] when nothing comes back. For a stream it is one item.
	Value, Reply *types.Type
	// Handler gets a callback's reply.
	Handler *Function
}

// Position is where the edge is declared.
func (e *Edge) Position() string { return e.File.Source.Position(e.Syntax.Name.Pos) }

// Result is what one delivery gives: the reply, or a list of a stream's items.
func (e *Edge) Result() *types.Type {
	if e.Mode == agent.Stream {
		return types.ListOf(e.Reply)
	}
	return e.Reply
}

func (c *checker) declareEdges(files []*syntax.File) {
	c.program.Edges = map[string]*Edge{}
	for _, file := range files {
		c.function = &Function{File: file} // Faults are reported in the current function's file.
		for _, declared := range file.Edges {
			name := declared.Name
			if first := c.program.Edges[name.Text]; first != nil {
				c.fault(name.Pos, "rename one of them", "%s is declared twice; the first is at %s", name.Text, first.Position())
				continue
			}
			if valid := project.CallName(name.Text); valid != name.Text {
				c.fault(name.Pos, "name it "+valid, "an edge's name must match [a-z][a-z0-9_]*")
			}
			e := &Edge{Rules: agent.DefaultRules(name.Text), Syntax: declared, File: file, Value: types.InvalidType, Reply: types.InvalidType}
			if c.program.Edges[name.Text] = e; !declared.Broken {
				c.edge(e)
			}
		}
	}
}

func (c *checker) edge(e *Edge) {
	given := map[string]syntax.Name{}
	for _, setting := range e.Syntax.Settings {
		if _, twice := given[setting.Name.Text]; twice {
			c.fault(setting.Name.Pos, "remove one", "%s is set twice", setting.Name.Text)
		}
		given[setting.Name.Text] = setting.Value
		c.setting(e, setting.Name, setting.Value)
	}
	e.Value, e.Reply = c.dataType(e.Syntax.Value), types.VoidType
	if reply := e.Syntax.Reply; reply != nil && e.Mode == agent.Stream && reply.Name == "stream" && len(reply.Args) == 1 && !reply.Optional {
		e.Reply = c.dataType(reply.Args[0])
	} else if reply != nil {
		e.Reply = c.dataType(reply)
	}
	c.agreeWithMode(e, given)
	if key, has := given["key"]; has {
		c.key(e, key)
	}
}

func (c *checker) setting(e *Edge, name, value syntax.Name) {
	oneOf := func(choices ...string) string {
		if !slices.Contains(choices, value.Text) {
			c.fault(value.Pos, c.suggest(value.Text, choices, "write one of "+strings.Join(choices, ", ")), "%s is not a choice for %s", value.Text, name.Text)
			return ""
		}
		return value.Text
	}
	var err error
	switch name.Text {
	case "mode":
		e.Mode = agent.Mode(oneOf("event", "request", "callback", "stream"))
	case "delivery":
		e.AtLeastOnce = oneOf("at_most_once", "at_least_once") == "at_least_once"
	case "order":
		e.AnyOrder = oneOf("fifo", "any") == "any"
	case "deadline":
		if e.Deadline, err = time.ParseDuration(value.Text); err != nil || e.Deadline <= 0 {
			c.fault(value.Pos, "write one such as 500ms, 2s or 5m", "a deadline is a time above zero")
		}
	case "capacity":
		if e.Capacity, err = strconv.Atoi(value.Text); err != nil || e.Capacity < 1 || e.Capacity > agent.MostCapacity {
			c.fault(value.Pos, "write one such as 64", "a capacity is a whole number from 1 to %d", agent.MostCapacity)
		}
	case "key":
		e.Key = value.Text
	case "handler":
		e.Handler = c.receiver(value)
	default:
		known := []string{"mode", "deadline", "delivery", "order", "capacity", "key", "handler"}
		c.fault(name.Pos, c.suggest(name.Text, known, "it has "+strings.Join(known, ", ")), "an edge has no setting named %s", name.Text)
	}
}

func (c *checker) agreeWithMode(e *Edge, given map[string]syntax.Name) {
	pos := e.Syntax.Name.Pos
	_, hasMode := given["mode"]
	handler, hasHandler := given["handler"]
	switch replies := e.Reply.Kind != types.Void; {
	case !hasMode:
		c.fault(pos, "add mode: request; or event, callback or stream", "%s has no mode", e.Name)
	case e.Mode == "":
	case e.Mode == agent.Event && replies:
		c.fault(e.Syntax.Reply.Pos, "remove the result, or use mode: request;", "nothing comes back from an event")
	case (e.Mode == agent.Callback || e.Mode == agent.Stream) && !replies:
		c.fault(pos, "write edge "+e.Name+"(TYPE) -> TYPE", "a %s needs the type of what comes back", e.Mode)
	case e.Mode == agent.Callback && !hasHandler:
		c.fault(pos, "add handler: NODE;", "a callback needs a node to take its reply")
	case e.Mode != agent.Callback && hasHandler:
		c.fault(handler.Pos, "remove it, or use mode: callback;", "only a callback has a handler")
	case e.Mode == agent.Stream && (e.AtLeastOnce || e.Key != ""):
		c.fault(pos, "use a request that gives a list", "a stream has no reader after a crash, so it takes neither at_least_once nor a key")
	case e.AtLeastOnce && e.Key == "":
		c.fault(given["delivery"].Pos, "add key: FIELD;", "at_least_once needs a key, to tell a value that comes again")
	case e.Handler != nil && c.takes(handler.Pos, e.Handler, e.Reply, "the reply of "+e.Name) && e.Handler.Result.Kind != types.Void:
		c.fault(handler.Pos, "remove its result", "a handler gives nothing, but %s gives %s", e.Handler.Name, e.Handler.Result)
	}
}

func (c *checker) key(e *Edge, key syntax.Name) {
	if i := e.Value.Field(key.Text); i < 0 {
		c.noField(e.Value, key)
	} else if t := e.Value.Fields[i].Type; t.Kind != types.Text && t.Kind != types.Int && t.Kind != types.Invalid {
		c.fault(key.Pos, "name a field that every value has", "a key is a text or an int, but %s is %s", key.Text, t)
	}
}

// receiver finds the node or agent that values are sent to, or is nil.
func (c *checker) receiver(name syntax.Name) *Function {
	f := c.nodes[name.Text]
	switch {
	case f == nil && c.project.Call(name.Text) != nil:
		c.fault(name.Pos, "write a node that runs call."+name.Text+"(input)", "%s is a call, and an edge leads to a node or an agent", name.Text)
	case f == nil:
		c.fault(name.Pos, c.suggest(name.Text, candidates(c, c.nodes), "declare it with node or agent"), "there is no node or agent named %s", name.Text)
	case !f.IsNode():
		c.fault(name.Pos, "write spawn "+f.Name+"(...)", "%s is a subagent, which no edge reaches", f.Name)
	case c.project.Grant(f.Name).Limits.Run.Concurrency > 0:
		c.fault(name.Pos, "remove it, and set the edge's capacity", "%s has limits.concurrency, which an edge does not keep to", f.Name)
	case !f.Syntax.Broken:
		return f
	}
	return nil
}

// takes wants a receiver to have one parameter, which fits what it is sent.
func (c *checker) takes(pos syntax.Pos, f *Function, sent *types.Type, what string) bool {
	switch {
	case len(f.Params) != 1:
		c.fault(pos, "give it one parameter of type "+sent.String(), "an edge carries one value, but %s takes %s", f.Name, counted(len(f.Params), "argument"))
	case types.Relate(sent, f.Params[0].Type) == types.Unrelated:
		c.fault(pos, "change one of the two types", "%s is %s, but %s takes %s", what, sent, f.Name, f.Params[0].Type)
	default:
		return true
	}
	return false
}
