package capture

import (
	"cmp"
	"strings"

	"github.com/chromedp/cdproto/audits"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
)

// maxArguments is how many of a message's arguments can be looked into.
const maxArguments = 20

// Message is a line of the console: a call of the page's, an uncaught error, a
// complaint of the browser's, or an issue.
type Message struct {
	ID int
	// Type is one of list_console_messages' types.
	Type string
	Text string
	// ArgumentCount may be more than len(Arguments).
	ArgumentCount int
	Arguments     []Value
	Stack         Stack
	// Causes are those of an uncaught error. [Log.Inspect] finds them.
	Causes []Value
	// Issue is set for the type issue.
	Issue *Issue
	// Lost is the size of a message that was too large to read, of which nothing else is known.
	Lost int64
	// OfPresentPage says that the tab has not navigated since.
	OfPresentPage bool

	source cdp.Process
	// held are the objects that the page cannot collect until we release them.
	held      []runtime.RemoteObjectID
	thrown    runtime.RemoteObjectID
	exception int64
}

// Value is something that was logged or thrown.
type Value struct {
	Text string
	// Stack and Causes are an error's. [Log.Inspect] finds them.
	Stack  Stack
	Causes []Value

	object  runtime.RemoteObjectID
	isError bool
}

// console has a tab's messages.
type console struct{ ring[Message] }

func (k *console) observe(e cdp.Event, t *traffic) {
	cdp.On(e, runtime.ConsoleAPICalled, func(call *runtime.EventConsoleAPICalled) {
		m := Message{Type: level(string(call.Type)), Text: format(call.Args), ArgumentCount: len(call.Args), Stack: stackOf(call.StackTrace)}
		if call.Type == runtime.ConsoleAPICalledTypeAssert {
			m.Text = "Assertion failed: " + m.Text
		}
		for _, argument := range call.Args[:min(len(call.Args), maxArguments)] {
			m.Arguments = append(m.Arguments, valueOf(argument))
		}
		m.hold(call.Args...)
		k.addMessage(e.Process, m)
	})
	cdp.On(e, runtime.ExceptionThrown, func(thrown *runtime.EventExceptionThrown) { k.addMessage(e.Process, uncaught(thrown.ExceptionDetails)) })
	cdp.On(e, runtime.ExceptionRevoked, func(revoked *runtime.EventExceptionRevoked) { // a rejection was handled after all
		k.remove(func(m *entry[Message]) bool {
			return m.value.exception == revoked.ExceptionID && m.value.source == e.Process && m.load == k.load
		})
	})
	cdp.On(e, log.EntryAdded, func(added *log.EventEntryAdded) {
		entry := added.Entry
		if entry.Source == log.EntrySourceWorker { // the worker has told us itself
			return
		}
		m := Message{Type: level(string(entry.Level)), Text: entry.Text, Stack: stackOf(entry.StackTrace)}
		m.hold(entry.Args...)
		if entry.Source == log.EntrySourceNetwork && !strings.Contains(m.Text, entry.URL) {
			m.Text += " " + entry.URL
		}
		k.addMessage(e.Process, m)
	})
	switch e.Method {
	case audits.IssueAdded.Method:
		k.addIssue(e, t)
	case cdp.Dropped:
		var loss cdp.Loss
		if e.Into(&loss) == nil && !strings.HasPrefix(loss.Method, "Network.") {
			k.addMessage(e.Process, Message{Type: "warn", Lost: loss.Bytes})
		}
	}
}

func level(name string) string {
	if name == "warning" {
		return "warn"
	}
	return name
}

func uncaught(details *runtime.ExceptionDetails) Message {
	m := Message{Type: "error", Text: details.Text, Stack: stackOf(details.StackTrace), exception: details.ExceptionID}
	if e := details.Exception; e != nil {
		m.hold(e)
		thrown := valueOf(e)
		if m.thrown = thrown.object; !strings.Contains(m.Text, thrown.Text) {
			m.Text += " " + thrown.Text
		}
	}
	if m.Stack == nil && details.URL != "" { // a syntax error
		m.Stack = Stack{{URL: bounded(details.URL), Line: int(details.LineNumber) + 1, Column: int(details.ColumnNumber) + 1, Script: details.ScriptID}}
	}
	return m
}

func valueOf(o *runtime.RemoteObject) Value {
	v := Value{Text: bounded(describe(o)), isError: o.Subtype == runtime.RemoteObjectSubtypeError}
	if v.isError || o.Type == runtime.RemoteObjectTypeObject && cmp.Or(o.Subtype, runtime.RemoteObjectSubtypeArray) == runtime.RemoteObjectSubtypeArray {
		v.object = o.ObjectID
	}
	return v
}

func (m *Message) hold(values ...*runtime.RemoteObject) {
	for _, v := range values {
		if v.ObjectID != "" {
			m.held = append(m.held, v.ObjectID)
		}
	}
}

// release lets the page collect what a message held. An earlier page's has gone with it.
func (k *console) release(m *entry[Message]) {
	if m.load != k.load {
		return
	}
	for _, object := range m.value.held {
		cdp.Post(m.value.source, runtime.ReleaseObject, runtime.ReleaseObjectParams{ObjectID: object})
	}
}

func (k *console) addMessage(source cdp.Process, m Message) *entry[Message] {
	m.Text, m.source = bounded(m.Text), source
	size := len(m.Text) + m.Stack.size() + len(m.held)*overhead/4
	for _, argument := range m.Arguments {
		size += overhead/2 + len(argument.Text)
	}
	return k.add(m, size)
}

// Messages returns those since the last navigation, or the last few, oldest first; and
// how many older ones were dropped.
func (l *Log) Messages(preserved bool) (messages []Message, dropped int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	entries, dropped := l.console.list(preserved)
	for _, e := range entries {
		messages = append(messages, l.console.messageOf(e))
	}
	return messages, dropped
}

// Message returns one, if it is still kept.
func (l *Log) Message(id int) (Message, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if e := l.console.find(id); e != nil {
		return l.console.messageOf(e), true
	}
	return Message{}, false
}

func (k *console) messageOf(e *entry[Message]) Message {
	m := e.value
	m.ID, m.OfPresentPage = e.id, e.load == k.load
	return m
}
