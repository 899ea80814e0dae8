package config

import "time"

// Limits are what the client that creates a session decides for it. They are stored.
type Limits struct {
	MaxPages  int           `json:"maxPages"`  // MAX_PAGES, 5
	Operation time.Duration `json:"operation"` // OPERATION_SECONDS, 540
	Idle      time.Duration `json:"idle"`      // IDLE_MINUTES, 30; 0 is never
	MaxOutput int           `json:"maxOutput"` // MAX_OUTPUT, 20000
	OwnWindow bool          `json:"ownWindow"` // SESSION_LAYOUT, shared-window
}

func (p *parser) limits() Limits {
	return Limits{
		MaxPages:  p.integer("MAX_PAGES", 5, 1, 1000),
		Operation: p.deadline("OPERATION_SECONDS", 540),
		Idle:      p.duration("IDLE_MINUTES", 30, time.Minute),
		MaxOutput: p.integer("MAX_OUTPUT", 20000, 500, 10_000_000),
		OwnWindow: p.choice("SESSION_LAYOUT", "shared-window", "window-per-session") == "window-per-session",
	}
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
	return l
}
