package config

import (
	"slices"
	"time"
)

// Limits are what the client that creates a session decides for it. They are stored.
type Limits struct {
	MaxPages  int           `json:"maxPages"`
	Operation time.Duration `json:"operation"`
	Idle      time.Duration `json:"idle"` // 0 is never
	MaxOutput int           `json:"maxOutput"`
	OwnWindow bool          `json:"ownWindow"`
	History   time.Duration `json:"history"` // 0 keeps none on disk

	// AllowedHosts has a list from the file and from each client that gave one; a host must be on all.
	AllowedHosts  [][]string `json:"allowedHosts,omitempty"`
	BlockedHosts  []string   `json:"blockedHosts,omitempty"`
	ReadOnlyHosts []string   `json:"readOnlyHosts,omitempty"`
	AskHosts      []string   `json:"askHosts,omitempty"`
	FileRoots     []string   `json:"fileRoots,omitempty"` // canonical
	FileAccess    Access     `json:"fileAccess"`
	ShowSecrets   bool       `json:"showSecrets,omitzero"`
	NoScripts     bool       `json:"noScripts,omitzero"`
	HeaderHosts   []string   `json:"headerHosts,omitempty"`
}

// Access is what actions may do with files. More is greater.
type Access int

// The levels of access.
const (
	NoAccess Access = iota
	ReadAccess
	WriteAccess
)

var accessLevels = []string{NoAccess: "none", ReadAccess: "read", WriteAccess: "write"}

func (a Access) String() string { return accessLevels[a] }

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
	if client.sets("HISTORY_DAYS") {
		l.History = min(l.History, asked.History)
	}
	l.ShowSecrets = l.ShowSecrets && asked.ShowSecrets
	return l.narrowRules(client)
}

// narrowRules is Narrow for the rules on hosts, files and scripts alone.
func (l Limits) narrowRules(client *Config) Limits {
	asked := client.Limits
	l.FileAccess, l.NoScripts = min(l.FileAccess, asked.FileAccess), l.NoScripts || asked.NoScripts
	if client.sets("HEADER_HOSTS") {
		l.HeaderHosts = slices.DeleteFunc(slices.Clone(l.HeaderHosts), func(host string) bool { return !slices.Contains(asked.HeaderHosts, host) })
	}
	for _, list := range asked.AllowedHosts {
		if !slices.ContainsFunc(l.AllowedHosts, func(known []string) bool { return slices.Equal(known, list) }) {
			l.AllowedHosts = append(slices.Clip(l.AllowedHosts), list)
		}
	}
	l.BlockedHosts, l.ReadOnlyHosts = union(l.BlockedHosts, asked.BlockedHosts), union(l.ReadOnlyHosts, asked.ReadOnlyHosts)
	l.AskHosts = union(l.AskHosts, asked.AskHosts)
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

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// LongestHistory is how long the file lets any session's journal be kept, whatever its client said when it was written.
func (c *Config) LongestHistory() time.Duration {
	for _, v := range c.Values["HISTORY_DAYS"] {
		if days, ok := v.Value.(float64); ok && v.Source == FromFile {
			return span(days, 24*time.Hour)
		}
	}
	return longest
}
