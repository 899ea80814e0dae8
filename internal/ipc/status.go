package ipc

import (
	"encoding/json"
	"io"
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
	// Error is never written to a log.
	Error string `json:"error,omitempty"`
}

const auditVersion = 1

// Audit writes its line of the audit log.
func (a Activity) Audit(log io.Writer) {
	a.Time, a.Error = a.Time.UTC().Truncate(time.Millisecond), ""
	_ = json.NewEncoder(log).Encode(struct {
		Version int `json:"version"`
		Activity
	}{auditVersion, a})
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
}

// OwnTab is one of the person's. `opencode-browser tabs --json` prints them.
type OwnTab struct {
	ID    string `json:"id"`
	URL   string `json:"url"`
	Title string `json:"title"`
}
