package broker

import (
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/turn"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/session"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/journal"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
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

	mu         sync.Mutex
	live       map[ownership.Session]*session.Session
	dormant    map[ownership.Session]persistence.Session
	generation persistence.Generation
	// connected holds the bound sessions whose clients are here.
	connected map[ownership.Session]bool

	// commons has each live session's, for the browser's reader, which may not wait for mu.
	commons  sync.Map
	opened   time.Time
	releases sync.WaitGroup

	saving  turn.Queue  // one writer at a time, each with the state of its own moment
	held    func() bool // whether the profile's files are this broker's to write
	store   *persistence.Store
	unsaved bool
}

// openRegistry gives the sessions back what they own in the running browser.
func openRegistry(cfg *config.Config, host session.Host, log *slog.Logger, running persistence.Generation) *registry {
	store, state, err := persistence.Open(cfg.Paths.State())
	if err != nil {
		log.Warn("ignoring the stored state", "err", err)
	}
	r := &registry{
		host: host, output: cfg.Paths.Output(), log: log, store: store, generation: running, opened: time.Now(),
		owners:    ownership.NewTable(),
		live:      map[ownership.Session]*session.Session{},
		dormant:   state.For(running),
		connected: map[ownership.Session]bool{},
	}
	holdings := map[ownership.Session]ownership.Holding{}
	for id, stored := range r.dormant {
		holdings[id] = stored.Holding
	}
	if err := r.owners.Restore(holdings); err != nil {
		log.Warn("ignoring the stored state", "err", err)
		clear(r.dormant)
	}
	crash := journal.Record{By: journal.Broker, Action: journal.Crashed}
	for id, stored := range r.dormant {
		if len(stored.Tabs)+len(stored.Contexts) > 0 {
			r.wake(id, cfg.Limits)
			r.live[id].Journal.Add(crash)
		} else if len(state.Sessions[id].Tabs) > 0 {
			bereft := session.New(id, host, cfg.Limits, "", state.Sessions[id])
			bereft.Detach()
			bereft.Journal.Add(crash)
			bereft.Journal.End()
			r.dormant[id] = bereft.Record()
		}
	}
	return r
}

// wake makes a session live. The caller holds mu.
func (r *registry) wake(id ownership.Session, limits config.Limits) {
	r.live[id] = session.New(id, r.host, limits, filepath.Join(r.output, config.Key(string(id))), r.dormant[id])
	r.commons.Store(id, r.live[id].Common())
	delete(r.dormant, id)
}

// commonOf gives a session that has ended, and whose tabs are about to close, one of its own.
func (r *registry) commonOf(id ownership.Session) *tab.Common {
	if common, ok := r.commons.Load(id); ok {
		return common.(*tab.Common)
	}
	return new(tab.Common)
}

// submit queues a request in its session, which it creates if need be.
func (r *registry) submit(id ownership.Session, request session.Request) (task, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.admit(id, request.Client); err != nil {
		return nil, err
	}
	run := r.live[id].Submit(request)
	r.owners.SetLimit(id, r.live[id].Limits().MaxPages)
	return run, nil
}

// enter returns a session, which it creates if need be.
func (r *registry) enter(id ownership.Session, client *config.Config) (s *session.Session, isNew bool, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	isNew = r.live[id] == nil
	if err := r.admit(id, client); err != nil {
		return nil, false, err
	}
	r.owners.SetLimit(id, r.live[id].Limits().MaxPages)
	return r.live[id], isNew, nil
}

// admit makes a session live if there is room. The caller holds mu.
func (r *registry) admit(id ownership.Session, client *config.Config) error {
	if r.live[id] != nil {
		return nil
	}
	if len(r.live) >= maxSessions {
		for other := range r.live {
			r.retire(other)
		}
	}
	if len(r.live) >= maxSessions {
		return fault.New(fault.SessionLimit, "%d sessions are using the browser", maxSessions).
			Advise("End one with `opencode-browser release ID`; `opencode-browser status` lists them.")
	}
	r.wake(id, client.Limits)
	return nil
}

// retire makes a session dormant if nothing is left of it. The caller holds mu.
func (r *registry) retire(id ownership.Session) {
	s := r.live[id]
	if s == nil || !s.Empty() {
		return
	}
	r.dormant[id] = s.Record()
	if s.Bound() && !r.hasClient(id) { // nobody can name it again
		delete(r.dormant, id)
		r.owners.Forget(id)
	}
	s.Journal.End()
	delete(r.live, id)
	r.commons.Delete(id)
	for len(r.dormant) > maxDormant {
		oldest := slices.MinFunc(slices.Collect(maps.Keys(r.dormant)), func(a, b ownership.Session) int {
			return r.dormant[a].Used.Compare(r.dormant[b].Used)
		})
		delete(r.dormant, oldest)
		r.owners.Forget(oldest)
	}
}

// find returns a live session.
func (r *registry) find(id string) (*session.Session, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.live[ownership.Session(id)]; s != nil {
		return s, nil
	}
	return nil, fault.New(fault.InvalidArguments, "there is no session %s", text.Quote(id, 80)).
		Advise("`opencode-browser status` lists them.")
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

// gates returns the rules of each session that has tabs.
func (r *registry) gates() map[ownership.Session]cdp.Rules {
	gates := map[ownership.Session]cdp.Rules{}
	for _, s := range r.all() {
		if len(r.owners.Holding(s.ID).Tabs) > 0 {
			gates[s.ID] = s.Rules()
		}
	}
	return gates
}

// attach tells the sessions which browser their tabs are in.
func (r *registry) attach(b *cdp.Browser, generation persistence.Generation) {
	for _, s := range r.all() {
		s.Attach(b)
	}
	r.setGeneration(generation)
	r.mu.Lock()
	defer r.mu.Unlock()
	for id := range r.dormant { // released while the person's browser was out of reach
		if h := r.owners.Holding(id); len(h.Tabs)+len(h.Contexts) > 0 {
			r.wake(id, config.Limits{})
			r.live[id].Attach(b)
			finish := r.live[id].Release()
			r.releases.Go(func() { _ = r.finishRelease(id, finish) })
		}
	}
}

// detach tells the sessions that the browser has gone.
func (r *registry) detach() {
	for _, s := range r.all() {
		s.Detach()
	}
	for _, id := range r.owners.Sessions() {
		r.owners.Release(id)
	}
	r.setGeneration(persistence.Generation{})
}

func (r *registry) setGeneration(generation persistence.Generation) {
	r.mu.Lock()
	r.generation = generation
	r.mu.Unlock()
	r.save()
}

// save writes the state. Browsing goes on if it cannot: only a later broker needs it.
func (r *registry) save() {
	place := r.saving.Join()
	defer place.Leave()
	if <-place.Ready(); !r.held() {
		return
	}
	err := r.store.Save(r.state())
	if err != nil && !r.unsaved {
		r.log.Error("cannot save the state; tabs would not survive a crash of the broker", "err", err)
	}
	r.unsaved = err != nil
}

func (r *registry) state() persistence.State {
	r.mu.Lock()
	defer r.mu.Unlock()
	state := persistence.State{Generation: r.generation, Sessions: maps.Clone(r.dormant)}
	for id, s := range r.live {
		state.Sessions[id] = s.Record()
	}
	for id, record := range state.Sessions {
		record.Holding = r.owners.Holding(id)
		state.Sessions[id] = record
	}
	return state
}
