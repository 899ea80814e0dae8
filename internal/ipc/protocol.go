// Package ipc is the private protocol between the broker and its clients: JSON
// lines on a Unix socket that only the same user can reach.
//
// It also starts the broker. A client never touches the socket file or the lock,
// and never sends a request twice.
package ipc

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

// Hello is a client's first message.
type Hello struct {
	// Release is the client's. Its name on the wire, like Welcome's, must never change.
	Release int        `json:"protocol"`
	Env     config.Env `json:"env,omitempty"`
	Dir     string     `json:"dir,omitempty"`
	// Program is the client's executable, beside which its worker is installed.
	Program string `json:"program,omitempty"`
	// Holds keeps the broker and its browser up while this connection lasts.
	Holds bool `json:"holds,omitzero"`
	// Session, if set, is released when this connection ends, and so is each [Subsession] of it.
	Session string `json:"session,omitempty"`
}

// Welcome answers a Hello. After an Error the broker hangs up.
type Welcome struct {
	// Release is the older of the two sides' releases.
	Release int          `json:"protocol"`
	PID     int          `json:"pid"`
	Error   *fault.Error `json:"error,omitempty"`
	// Goodbye comes in place of the rest from a broker that has begun to end, as in a [Response].
	Goodbye bool `json:"goodbye,omitzero"`
}

// Op is the kind of a request.
type Op string

// The operations.
const (
	OpCall      Op = "call"      // run actions in a session
	OpCancel    Op = "cancel"    // give up the request with this ID; has no response
	OpOpen      Op = "open"      // open a tab for the person at Text, as Identity if that is set
	OpSave      Op = "save"      // keep what such a tab holds as Identity
	OpTabs      Op = "tabs"      // list the person's tabs
	OpLend      Op = "lend"      // give a session the one that Text names
	OpReclaim   Op = "reclaim"   // take it back
	OpEndpoint  Op = "endpoint"  // give a session's address for scripts
	OpDashboard Op = "dashboard" // serve the dashboard, and give its address
	OpTitle     Op = "title"     // name a session Text
	OpDone      Op = "done"      // answer a session's request_user, if it has the ID in Text or that is empty
	OpDecline   Op = "decline"   // refuse it
	OpHeld      Op = "held"      // wait until a call of the session waits for a write whose ID is not in Text
	OpDecide    Op = "decide"    // give the person's Choice on the write with the ID in Text
	OpUnsaved   Op = "unsaved"   // give, as JSON, the records of a session or of all that are on no disk
	OpPing      Op = "ping"      // show that the broker runs
	OpRelease   Op = "release"   // close a session's tabs
	OpStatus    Op = "status"    // describe the broker
	OpStop      Op = "stop"      // close the browser and exit
)

// Request is a client's message after the Hello.
type Request struct {
	ID      uint64 `json:"id"`
	Op      Op     `json:"op"`
	Session string `json:"session,omitempty"`
	Steps   []Step `json:"steps,omitempty"`
	// Roots are the client's MCP roots, as directories.
	Roots    []string `json:"roots,omitempty"`
	Text     string   `json:"text,omitempty"`
	Identity string   `json:"identity,omitempty"`
	Choice   Choice   `json:"choice,omitempty"`
	// Elicits says that the client can ask the person about a write.
	Elicits bool `json:"elicits,omitzero"`
	// Client is the MCP client's name for itself.
	Client string `json:"client,omitempty"`
	// Variables are the client's that its secrets' commands need.
	Variables config.Env `json:"variables,omitempty"`
	// Lasting makes a call's session keep the broker up while it has tabs.
	Lasting bool `json:"lasting,omitzero"`
	// Replaces lets a call replace any file that it may write.
	Replaces bool `json:"replaces,omitzero"`
	// Replay marks a call as a step of a flow, whose reply no model reads.
	Replay bool `json:"replay,omitzero"`
	// Isolated keeps a call's tabs out of the shared cookie jar. They get one of the session's own, which starts
	// empty, or as Identity has it.
	Isolated bool `json:"isolated,omitzero"`
	// NoEdits says that the client does not let this call's agent change the project's files.
	NoEdits bool `json:"noEdits,omitzero"`
	// NoScripts says that the client does not let this call run the agent's JavaScript.
	NoScripts bool `json:"noScripts,omitzero"`
	// Force makes a stop close the browser even if a person has tabs in it.
	Force bool `json:"force,omitzero"`
}

// MaxSteps is how many actions one call may hold.
const MaxSteps = 50

// Step is one of a call's actions.
type Step struct {
	Action string          `json:"action"`
	Args   json.RawMessage `json:"args,omitempty"`
	// Leads says that it loads the page for the next step, and shares that one's number.
	Leads bool `json:"leads,omitempty"`
}

// Response answers the request with the same ID.
type Response struct {
	ID    uint64       `json:"id"`
	Error *fault.Error `json:"error,omitempty"`
	// Text follows the error, if there is one.
	Text   string     `json:"text,omitempty"`
	Images []Image    `json:"images,omitempty"`
	Status *Status    `json:"status,omitempty"`
	Tabs   []OwnTab   `json:"tabs,omitempty"`
	Held   *HeldWrite `json:"held,omitempty"`
	// Amiss says that a call which did not fail still went wrong, as its text tells. Cut says that the text is not all there is.
	Amiss bool `json:"amiss,omitzero"`
	Cut   bool `json:"cut,omitzero"`
	// Recording is how long the journal took. It is only for the broker's log.
	Recording time.Duration `json:"-"`
	// Goodbye answers no request. It says that the broker is ending on purpose.
	Goodbye bool `json:"goodbye,omitzero"`
}

// Err returns Error, or a nil error.
func (r Response) Err() error {
	if r.Error == nil {
		return nil
	}
	return r.Error
}

// Image is a picture for the model.
type Image struct {
	MIMEType string `json:"mimeType"`
	Data     []byte `json:"data"`
}

// maxSessionID is several times the length of any client's IDs.
const maxSessionID = 200

// CheckSession refuses a session ID that could not be shown or stored as it is.
func CheckSession(id string) error {
	if id == "" || id != text.Line(id, maxSessionID) {
		return fault.New(fault.SessionRequired, "%s is not a session ID", text.Quote(id, 80)).
			Advise("An ID is 1 to %d printable characters.", maxSessionID)
	}
	return nil
}

// Subsession names the session of one agent among those that share a connection. The agent "" has the connection's own.
func Subsession(connection, agent string) string {
	if agent == "" {
		return connection
	}
	return connection + "." + agent
}

// EndsWith reports whether a session is a connection's own, or a [Subsession] of that.
func EndsWith(session, connection string) bool {
	return connection != "" && (session == connection || strings.HasPrefix(session, connection+"."))
}
