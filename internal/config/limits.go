package config

import (
	"slices"
	"time"
)

// Limits are what the client that creates a session decides for it. They are stored.
type Limits struct {
	MaxPages  int           `json:"maxPages"`  // MAX_PAGES, 5
	Operation time.Duration `json:"operation"` // OPERATION_SECONDS, 540
	Idle      time.Duration `json:"idle"`      // IDLE_MINUTES, 30; 0 is never
	MaxOutput int           `json:"maxOutput"` // MAX_OUTPUT, 20000
	OwnWindow bool          `json:"ownWindow"` // SESSION_LAYOUT, shared-window

	// AllowedHosts has a list from each client that gave one; a host must be on all.
	AllowedHosts [][]string `json:"allowedHosts,omitempty"` // ALLOWED_HOSTS, none
	BlockedHosts []string   `json:"blockedHosts,omitempty"` // BLOCKED_HOSTS, none
	FileRoots    []string   `json:"fileRoots,omitempty"`    // FILE_ROOTS, none; canonical
	FileAccess   Access     `json:"fileAccess"`             // FILE_ACCESS, write
	ShowSecrets  bool       `json:"showSecrets,omitzero"`   // SHOW_SECRET_HEADERS, false
}

// Access is what actions may do with files. More is greater.
type Access int

// The levels of access.
const (
	NoAccess Access = iota
	ReadAccess
	WriteAccess
)

func (p *parser) limits() Limits {
	l := Limits{
		MaxPages:  p.integer("MAX_PAGES", 5, 1, 1000),
		Operation: p.deadline("OPERATION_SECONDS", 540),
		Idle:      p.duration("IDLE_MINUTES", 30, time.Minute),
		MaxOutput: p.integer("MAX_OUTPUT", 20000, 500, 10_000_000),
		OwnWindow: p.choice("SESSION_LAYOUT", "shared-window", "window-per-session") == "window-per-session",

		BlockedHosts: p.hosts("BLOCKED_HOSTS"),
		FileAccess:   map[string]Access{"read": ReadAccess, "write": WriteAccess}[p.choice("FILE_ACCESS", "write", "read", "none")],
		ShowSecrets:  p.boolean("SHOW_SECRET_HEADERS"),
	}
	if allowed := p.hosts("ALLOWED_HOSTS"); allowed != nil {
		l.AllowedHosts = [][]string{allowed}
	}
	for _, dir := range p.list("FILE_ROOTS", ",:") {
		l.FileRoots = append(l.FileRoots, Canonical(p.env.Abs(p.dir, dir)))
	}
	return l
}

// Narrow returns the limits as another client tightens them. Its defaults do not
// count, or a glance from a shell would shrink any session.
func (l Limits) Narrow(client *Config) Limits {
	asked := client.Limits
	if client.sets("MAX_PAGES") {
		l.MaxPages = min(l.MaxPages, asked.MaxPages)
	}
	if client.sets("OPERATION_SECONDS") {
		l.Operation = min(l.Operation, asked.Operation)
	}
	if client.sets("MAX_OUTPUT") {
		l.MaxOutput = min(l.MaxOutput, asked.MaxOutput)
	}
	if client.sets("IDLE_MINUTES") && asked.Idle != 0 && (l.Idle == 0 || asked.Idle < l.Idle) {
		l.Idle = asked.Idle
	}
	l.FileAccess, l.ShowSecrets = min(l.FileAccess, asked.FileAccess), l.ShowSecrets && asked.ShowSecrets
	for _, list := range asked.AllowedHosts {
		if !slices.ContainsFunc(l.AllowedHosts, func(known []string) bool { return slices.Equal(known, list) }) {
			l.AllowedHosts = append(slices.Clip(l.AllowedHosts), list)
		}
	}
	l.BlockedHosts = slices.Compact(slices.Sorted(slices.Values(slices.Concat(l.BlockedHosts, asked.BlockedHosts))))
	if client.sets("FILE_ROOTS") {
		var shared []string
		for _, dir := range slices.Concat(l.FileRoots, asked.FileRoots) {
			if Within(dir, l.FileRoots...) && Within(dir, asked.FileRoots...) && !slices.Contains(shared, dir) {
				shared = append(shared, dir)
			}
		}
		l.FileRoots = shared
	}
	return l
}
