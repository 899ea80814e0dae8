package broker

import (
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/session"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/turn"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/persistence"
)

const (
	maxSessions = 128
	// maxDormant bounds the ended sessions whose numbering is remembered, so that
	// a conversation that comes back is not given a handle or uid it has seen.
	maxDormant = 256
)

// registry holds the sessions and keeps the state file up to date with them.
type registry struct {
	host   session.Host
	output string
	log    *slog.Logger
	owners *ownership.Table

	mu      sync.Mutex
	live    map[ownership.Session]*session.Session
	dormant map[ownership.Session]persistence.Session
	browser persistence.Browser

	saving  turn.Queue // one writer at a time, each with the state of its own moment
	store   *persistence.Store
	unsaved bool
}

func openRegistry(paths config.Paths, host session.Host, log *slog.Logger) *registry {
	store, state, err := persistence.Open(paths.State())
	if err != nil {
		log.Warn("ignoring the stored state", "err", err)
	}
	r := &registry{
		host: host, output: paths.Output(), log: log, store: store,
		owners:  ownership.NewTable(),
		live:    map[ownership.Session]*session.Session{},
		dormant: state.For(persistence.Generation{}),
	}
	holdings := map[ownership.Session]ownership.Holding{}
	for id, stored := range r.dormant {
		holdings[id] = stored.Holding
	}
	if err := r.owners.Restore(holdings); err != nil {
		log.Warn("ignoring the stored state", "err", err)
		clear(r.dormant)
	}
	return r
}

// submit queues a request in its session, which it creates if need be.
func (r *registry) submit(id ownership.Session, request session.Request) (task, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.live[id] == nil {
		if len(r.live) >= maxSessions {
			for other := range r.live {
				r.retire(other)
			}
		}
		if len(r.live) >= maxSessions {
			return nil, fault.New(fault.SessionLimit, "%d sessions are using the browser", maxSessions).
				Advise("End one with `opencode-browser release ID`; `opencode-browser status` lists them.")
		}
		r.owners.SetLimit(id, request.Client.MaxPages)
		r.live[id] = session.New(id, r.host, request.Client, filepath.Join(r.output, config.Key(string(id))), r.dormant[id])
		delete(r.dormant, id)
	}
	return r.live[id].Submit(request), nil
}

// release closes a session's tabs. It is harmless if there is no such session.
func (r *registry) release(id ownership.Session) error {
	r.mu.Lock()
	s := r.live[id]
	r.mu.Unlock()
	if s == nil {
		return nil
	}
	err := s.Release()
	r.mu.Lock()
	r.retire(id)
	r.mu.Unlock()
	r.save()
	return err
}

// retire makes a session dormant if nothing is left of it. The caller holds mu.
func (r *registry) retire(id ownership.Session) {
	s := r.live[id]
	if s == nil || !s.Empty() {
		return
	}
	r.dormant[id] = s.Record()
	delete(r.live, id)
	for len(r.dormant) > maxDormant {
		oldest := slices.MinFunc(slices.Collect(maps.Keys(r.dormant)), func(a, b ownership.Session) int {
			return r.dormant[a].Used.Compare(r.dormant[b].Used)
		})
		delete(r.dormant, oldest)
		r.owners.Forget(oldest)
	}
}

// all returns the live sessions, ordered by ID.
func (r *registry) all() []*session.Session {
	r.mu.Lock()
	defer r.mu.Unlock()
	var sessions []*session.Session
	for _, id := range slices.Sorted(maps.Keys(r.live)) {
		sessions = append(sessions, r.live[id])
	}
	return sessions
}

// setBrowser records which browser the tabs are in; the zero value means none.
func (r *registry) setBrowser(browser persistence.Browser) {
	r.mu.Lock()
	r.browser = browser
	r.mu.Unlock()
	r.save()
}

// save writes the state. Browsing goes on if it cannot: only a later broker needs it.
func (r *registry) save() {
	place := r.saving.Join()
	defer place.Leave()
	<-place.Ready()
	err := r.store.Save(r.state())
	if err != nil && !r.unsaved {
		r.log.Error("cannot save the state; tabs would not survive a crash of the broker", "err", err)
	}
	r.unsaved = err != nil
}

func (r *registry) state() persistence.State {
	r.mu.Lock()
	defer r.mu.Unlock()
	state := persistence.State{Browser: r.browser, Sessions: maps.Clone(r.dormant)}
	for id, s := range r.live {
		state.Sessions[id] = s.Record()
	}
	for id, record := range state.Sessions {
		record.Holding = r.owners.Holding(id)
		state.Sessions[id] = record
	}
	return state
}
