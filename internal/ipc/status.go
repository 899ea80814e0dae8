package ipc

import (
	"time"
)

// Status describes a running broker. `opencode-browser status --json` prints it,
// so its fields are public.
type Status struct {
	Running  bool            `json:"running"`
	Broker   BrokerStatus    `json:"broker"`
	Browser  *BrowserStatus  `json:"browser"`
	Sessions []SessionStatus `json:"sessions"`
	// Prompting says that the person's browser is waiting for them to allow the connection.
	Prompting bool `json:"prompting,omitzero"`
}

// BrokerStatus describes the broker process.
type BrokerStatus struct {
	PID         int    `json:"pid"`
	Version     string `json:"version"`
	Profile     string `json:"profile"`
	Log         string `json:"log"`
	Clients     int    `json:"clients"`
	MemoryBytes int64  `json:"memoryBytes"`
}

// BrowserStatus describes the browser process.
type BrowserStatus struct {
	PID        int    `json:"pid"`
	Executable string `json:"executable"`
	Headless   bool   `json:"headless"`
	// Attached is where it was found, if it is the person's own. Executable is then its name and version.
	Attached string `json:"attached,omitempty"`
}

// SessionStatus describes one session.
type SessionStatus struct {
	ID                string       `json:"id"`
	WorkerPID         *int         `json:"workerPid"`
	WorkerMemoryBytes int64        `json:"workerMemoryBytes"`
	Pages             []PageStatus `json:"pages"`
	Title             string       `json:"title,omitempty"`
	Project           string       `json:"project,omitempty"`
	// Client is the MCP client's name for itself.
	Client string `json:"client,omitempty"`
	// Paused says that it is held, whether by Pause or because it is TakenOver.
	Paused    bool         `json:"paused"`
	TakenOver bool         `json:"takenOver,omitzero"`
	Running   *Running     `json:"running,omitempty"`
	Request   *UserRequest `json:"request,omitempty"`
	Held      []HeldWrite  `json:"held,omitempty"`
	Recent    []Activity   `json:"recent,omitempty"`
	// Mocks counts its rules for mocking requests.
	Mocks int `json:"mocks,omitzero"`
	// Scripts counts those that are connected, if it has an endpoint.
	Scripts *int `json:"scripts,omitempty"`
}

// UserRequest is what a session is waiting for the person to do.
type UserRequest struct {
	ID      string    `json:"id"`
	Page    string    `json:"page"`
	Message string    `json:"message"`
	Since   time.Time `json:"since"`
}

// HeldWrite is a request that waits for the person to allow it. Its address and body are masked.
type HeldWrite struct {
	ID     string    `json:"id"`
	Page   string    `json:"page,omitempty"`
	Method string    `json:"method"`
	URL    string    `json:"url"`
	Body   string    `json:"body,omitempty"`
	Since  time.Time `json:"since"`
	// Host is the one, with its port, that [AllowHost] is for.
	Host    string   `json:"host"`
	Choices []Choice `json:"choices"`
}

// Choice is the person's answer to a [HeldWrite].
type Choice string

// The choices.
const (
	AllowOnce Choice = "once"
	AllowHost Choice = "host"
	Decline   Choice = "decline"
)

// Words say what a choice does.
func (w HeldWrite) Words(c Choice) string {
	switch {
	case c == AllowHost:
		return "Allow all writes to " + w.Host + " in this session"
	case c == AllowOnce && w.Method == "WebSocket":
		return "Allow WebSockets to " + w.Host + " in this session"
	case c == AllowOnce:
		return "Allow once"
	}
	return "Decline"
}

// Running is an action that is under way.
type Running struct {
	Action string    `json:"action"`
	Since  time.Time `json:"since"`
	// Held says that it waits for the person to let it go on.
	Held bool `json:"held,omitzero"`
}

// Activity is an action that has ended.
type Activity struct {
	Time    time.Time `json:"time"`
	Session string    `json:"session"`
	Action  string    `json:"action"`
	Host    string    `json:"host"`
	// Outcome is "ok", or an error's code.
	Outcome string `json:"outcome"`
	Request string `json:"request"`
	// Error is not in the audit log.
	Error string `json:"error,omitempty"`
}

// PageStatus describes one tab.
type PageStatus struct {
	Page     string `json:"page"`
	URL      string `json:"url"`
	Title    string `json:"title"`
	Selected bool   `json:"selected"`
	// Target is the browser's ID for it.
	Target string `json:"target"`
	Dialog string `json:"dialog,omitempty"`
	// Lent says that it goes back to the person.
	Lent bool `json:"lent,omitzero"`
	// Scripted says, of a tab that has come back to them, that an agent's script ran in it.
	Scripted bool `json:"scripted,omitzero"`
}

// OwnTab is one of the person's. `opencode-browser tabs --json` prints them.
type OwnTab struct {
	ID    string `json:"id"`
	URL   string `json:"url"`
	Title string `json:"title"`
}
