// Package journal is the one list of what happened in each session: its agent's steps, the person's acts, and
// what its pages sent. The timeline, reports, the audit log and exported flows all read it.
//
// It stores what it is given, which must be masked already. A disk that fails never fails a caller.
package journal

import (
	"cmp"
	"net/url"
	"slices"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
)

// Version is that of the records on disk.
const Version = 1

// OK is the outcome of whatever did not fail.
const OK = "ok"

// Actor is who or what a record is about.
type Actor string

// The actors.
const (
	Agent  Actor = "agent"
	Person Actor = "person"
	// Page is one of the session's, between its agent's steps.
	Page   Actor = "page"
	Broker Actor = "broker"
)

// The actions of the actors other than the agent, whose own are named as in its calls.
const (
	Paused      = "pause"
	Resumed     = "resume"
	TookOver    = "take_over"
	HandedBack  = "hand_back"
	Lent        = "lend"
	Reclaimed   = "reclaim"
	ClosedTab   = "close_tab"
	Released    = "release"
	Pointed     = "point"
	Did         = "done"
	Declined    = "decline"
	Allowed     = "allow"
	AllowedHost = "allow_host"

	Sent  = "send"
	Popup = "popup"

	Ended   = "end"
	Crashed = "crash"
	// Gap stands for records that are missing.
	Gap = "gap"
	// Described has the session's [About], and is no step.
	Described = "describe"
)

// Record is one line of the journal. `opencode-browser history --json` prints it, so its fields are public.
type Record struct {
	Version int `json:"version"`
	// Time is when it began, and Millis how long it took.
	Time    time.Time `json:"time"`
	Millis  int64     `json:"millis,omitzero"`
	Session string    `json:"session"`
	By      Actor     `json:"by"`
	Action  string    `json:"action"`
	// Outcome is [OK], or the code of the Error.
	Outcome string `json:"outcome"`
	Error   string `json:"error,omitempty"`
	// Request is the call's ID in the broker's log.
	Request string `json:"request,omitempty"`

	// Page is the tab's handle. URL and Title are where that was, or where the step was to take it.
	Page  string `json:"page,omitempty"`
	URL   string `json:"url,omitempty"`
	Title string `json:"title,omitempty"`

	Elements []Element `json:"elements,omitempty"`
	// Detail has the other arguments that are safe to keep.
	Detail string  `json:"detail,omitempty"`
	Sent   []Write `json:"sent,omitempty"`
	// Problems are the page's errors and failed reads, and Notes whatever else came of it.
	Problems []string `json:"problems,omitempty"`
	Notes    []string `json:"notes,omitempty"`

	// Picture names a screenshot's file in the journal. Image holds one that is in no file.
	Picture string `json:"picture,omitempty"`
	Image   []byte `json:"image,omitempty"`

	About *About `json:"about,omitempty"`
}

// About says whose a session is.
type About struct {
	Title   string `json:"title,omitempty"`
	Client  string `json:"client,omitempty"`
	Project string `json:"project,omitempty"`
}

// Element is one that a step used.
type Element struct {
	Role string `json:"role,omitempty"`
	Name string `json:"name,omitempty"`
	// Within names the row that tells it from others of its name.
	Within string `json:"within,omitempty"`
	// Value is what it was given, or [Hidden].
	Value *string `json:"value,omitempty"`
}

// Hidden stands for a value that is private, or may be.
const Hidden = "•••"

// Write is a request that may have changed something on its server.
type Write struct {
	Method string `json:"method"`
	URL    string `json:"url"`
	// Mutations names those in a GraphQL request.
	Mutations string `json:"mutations,omitempty"`
	// Status is 0 until there is an answer. Failure says why none came.
	Status  int    `json:"status,omitzero"`
	Failure string `json:"failure,omitempty"`
	// Unsent says that it failed before its server could have it, and Unseen that its page went before any answer came.
	Unsent bool `json:"unsent,omitzero"`
	Unseen bool `json:"unseen,omitzero"`
	Mocked bool `json:"mocked,omitzero"`
	// Held says that it waits for the person, and Refusal why it was not sent.
	Held    bool   `json:"held,omitzero"`
	Refusal string `json:"refusal,omitempty"`
	// Minor says that it is a beacon, or looks like another site's analytics.
	Minor bool `json:"minor,omitzero"`
	// Sequel says that an earlier record has it, with no outcome yet.
	Sequel bool `json:"sequel,omitzero"`
	// More counts the others that this one stands for, which were just the same.
	More int `json:"more,omitzero"`
}

// Socket is the Method of a WebSocket, which is listed only when a rule has stopped it.
const Socket = "WebSocket"

// Failed reports whether it was refused, or got an error.
func (w Write) Failed() bool { return w.Status >= 400 || w.Failure != "" || w.Refusal != "" }

// Failed reports whether anything went wrong, in the step or in what it set off.
func (r Record) Failed() bool {
	return r.Outcome != OK || r.Problems != nil || slices.ContainsFunc(r.Sent, func(w Write) bool { return w.Failed() && !w.Minor })
}

// Writes counts the requests that it is the first to list, but for the minor ones and those that were not sent.
func (r Record) Writes() (n int) {
	for _, w := range r.Sent {
		if !w.Minor && !w.Sequel && !w.Unsent && w.Refusal == "" {
			n += 1 + w.More
		}
	}
	return n
}

// Host is that of its URL.
func (r Record) Host() string {
	u, err := url.Parse(r.URL)
	if err != nil {
		return ""
	}
	return u.Host
}

// End is when it ended.
func (r Record) End() time.Time { return r.Time.Add(time.Duration(r.Millis) * time.Millisecond) }

// Steps puts a session's records in order, and takes out those that only describe it.
func Steps(records []Record) []Record {
	slices.SortStableFunc(records, func(a, b Record) int { return a.Time.Compare(b.Time) })
	return slices.DeleteFunc(records, func(r Record) bool { return r.Action == Described })
}

// Summary is a session at a glance. Its fields are public too.
type Summary struct {
	ID string `json:"id"`
	About
	Started time.Time `json:"started"`
	Last    time.Time `json:"last"`
	// Steps counts its agent's.
	Steps  int `json:"steps"`
	Writes int `json:"writes"`
	Errors int `json:"errors"`

	described time.Time
}

// Add counts a record in. They may come in any order.
func (s *Summary) Add(r Record) {
	s.ID = r.Session
	if r.About != nil {
		if !r.Time.Before(s.described) {
			s.described = r.Time
			s.About = About{cmp.Or(r.About.Title, s.Title), cmp.Or(r.About.Client, s.Client), cmp.Or(r.About.Project, s.Project)}
		}
		return
	}
	if s.Started.IsZero() || r.Time.Before(s.Started) {
		s.Started = r.Time
	}
	if r.End().After(s.Last) {
		s.Last = r.End()
	}
	if r.By == Agent {
		s.Steps++
	}
	if r.Failed() {
		s.Errors++
	}
	s.Writes += r.Writes()
}

// Index has a summary of each session.
type Index map[string]*Summary

// Add counts a record in.
func (x Index) Add(r Record) {
	if x[r.Session] == nil {
		x[r.Session] = new(Summary)
	}
	x[r.Session].Add(r)
}

// Latest returns the summaries, the last to be used first.
func (x Index) Latest() []Summary {
	all := []Summary{}
	for _, s := range x {
		if !s.Started.IsZero() && s.ID != "" {
			all = append(all, *s)
		}
	}
	slices.SortFunc(all, func(a, b Summary) int { return cmp.Or(b.Last.Compare(a.Last), cmp.Compare(a.ID, b.ID)) })
	return all
}

// Activity returns the part of it that says nothing of a page but its host.
func (r Record) Activity() ipc.Activity {
	return ipc.Activity{
		Time: r.End().Truncate(time.Millisecond), Session: r.Session, Action: r.Action, Host: r.Host(), Outcome: r.Outcome, Request: r.Request, Error: r.Error,
	}
}
