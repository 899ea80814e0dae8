package journal

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/turn"
)

const (
	// A session's newest entries that fit these are also in memory.
	maxEntries, maxEntryBytes = 5000, 8 << 20
	// maxEnded is how many ended sessions stay in memory for entries that are on no disk.
	maxEnded = 16
	// pruneAfter is how far past its limits the journal may grow.
	pruneAfter = 4 << 20
	// fileLife bounds how much longer than its time a file's first record is kept.
	fileLife = time.Hour
	// maxNamed is the longest ID for which a file's name has room.
	maxNamed = 140
)

// Journal is one directory's. It is safe for concurrent use, and several processes may add to it.
type Journal struct {
	dir    string
	serial atomic.Int64
	grown  atomic.Int64

	mu    sync.Mutex
	live  map[string]*Log
	ended []*Log
}

// Open touches nothing on disk.
func Open(dir string) *Journal { return &Journal{dir: dir, live: map[string]*Log{}} }

// Entry is a record, and what a flow needs beside it. That is not masked, and never leaves memory.
type Entry struct {
	Record
	Replay any
	// Size is about how many bytes Replay holds.
	Size int
	// Lasts names a state that the step set. It is kept, however old, until a later one sets the same.
	Lasts string

	serial int64
	saved  bool
}

// Log is one session's part of the journal. It is safe for concurrent use.
type Log struct {
	journal *Journal
	session string

	// Whoever has the turn uses the fields up to mu.
	writing turn.Queue
	current file
	// missed is when the disk began to fail, until a file marks that.
	missed  time.Time
	failing bool

	mu    sync.Mutex
	keep  time.Duration
	about About
	// lasting has the entries that would have been dropped.
	lasting, entries []Entry
	bytes            int
	dropped          bool
}

// Log returns a session's, which lasts until it is ended.
func (j *Journal) Log(session string) *Log {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.live[session] == nil {
		j.live[session] = &Log{journal: j, session: session}
	}
	return j.live[session]
}

// End lets go of all but the records that are on no disk.
func (l *Log) End() {
	l.mu.Lock()
	l.entries = slices.DeleteFunc(slices.Concat(l.lasting, l.entries), func(e Entry) bool { return e.saved })
	for i := range l.entries {
		l.entries[i].Replay = nil
	}
	unsaved := len(l.entries) > 0
	l.lasting = nil
	l.mu.Unlock()

	j := l.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	if delete(j.live, l.session); unsaved {
		j.ended = append(slices.Clone(j.ended[max(0, len(j.ended)-maxEnded+1):]), l)
	}
}

// Keep says for how long the later records stay on disk. With 0 they never reach it.
func (l *Log) Keep(d time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.keep = d
}

// Describe records whose the session is, if that has changed.
func (l *Log) Describe(about About) {
	l.mu.Lock()
	changed := l.about != about
	l.about = about
	l.mu.Unlock()
	if changed {
		l.Add(Entry{Record: Record{By: Broker, Action: Described, About: &about}, Lasts: Described})
	}
}

// Add fills in the record's version and session, and if they are missing its time and outcome.
func (l *Log) Add(e Entry) {
	place := l.writing.Join()
	defer place.Leave()
	<-place.Ready()
	e.Version, e.Session, e.Outcome = Version, l.session, cmp.Or(e.Outcome, OK)
	e.Time = cmp.Or(e.Time, time.Now()).UTC().Truncate(time.Microsecond)
	l.mu.Lock()
	keep, about := l.keep, l.about
	l.mu.Unlock()
	if keep > 0 {
		e.saved = l.save(&e.Record, keep, about)
	}
	e.Size += len(e.Image) + len(text.Marshal(e.Row().Lines)) + 200*len(e.Elements)
	l.remember(e)
	if l.journal.grown.Load() > pruneAfter {
		l.journal.Prune(forever)
	}
}

const forever = time.Duration(1<<63 - 1)

func (l *Log) remember(e Entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	e.serial = l.journal.serial.Add(1)
	l.entries, l.bytes = append(l.entries, e), l.bytes+e.Size
	for len(l.entries) > maxEntries || l.bytes > maxEntryBytes && len(l.entries) > 1 {
		oldest := l.entries[0]
		l.entries[0], l.entries, l.bytes, l.dropped = Entry{}, l.entries[1:], l.bytes-oldest.Size, true
		if oldest.Lasts != "" {
			l.lasting = append(slices.DeleteFunc(l.lasting, func(e Entry) bool { return e.Lasts == oldest.Lasts }), oldest)
		}
	}
}

// save reports whether the record is on disk. Its image then is too.
func (l *Log) save(r *Record, keep time.Duration, about About) bool {
	stored := *r
	err := l.savePicture(&stored, keep)
	if err == nil {
		err = l.write(stored, keep, about)
	}
	if err == nil {
		*r = stored
	} else if !l.failing {
		l.missed = r.Time
	}
	l.failing = err != nil
	if !l.missed.IsZero() && os.WriteFile(l.pathOf(l.newFile(gap, l.missed, keep)), nil, 0o600) == nil {
		l.missed = time.Time{}
	}
	return err == nil
}

func (l *Log) newFile(kind string, began time.Time, keep time.Duration) file {
	f := file{key: keyOf(l.session), kind: kind, began: began, keep: max(keep, time.Second)}
	if kind == gap && len(l.session) <= maxNamed {
		f.session = l.session
	}
	return f
}

func (l *Log) pathOf(f file) string { return filepath.Join(l.journal.dir, f.name()) }

func (l *Log) savePicture(r *Record, keep time.Duration) error {
	if r.Image == nil {
		return nil
	}
	f := l.newFile(picture, time.Now(), keep)
	size, err := appendTo(l.pathOf(f), func(bool) []byte { return r.Image })
	r.Picture, r.Image = f.name(), nil
	l.journal.grown.Add(size)
	return err
}

// write starts each file with whose it is, so that any can outlast the others.
func (l *Log) write(r Record, keep time.Duration, about About) error {
	header := Record{Version: Version, Time: r.Time, Session: l.session, By: Broker, Action: Described, Outcome: OK, About: &about}
	if next := l.newFile(steps, time.Now(), keep); l.current.keep != next.keep || l.current.size > maxFileBytes || time.Since(l.current.began) > fileLife {
		if l.current.size > 0 {
			header.Detail = continued
		}
		l.current = next
	}
	size, err := appendTo(l.pathOf(l.current), func(isNew bool) []byte {
		if isNew && (r.About == nil || header.Detail != "") {
			return []byte(text.Marshal(header) + "\n" + text.Marshal(r) + "\n")
		}
		return []byte(text.Marshal(r) + "\n")
	})
	if err == nil {
		l.journal.grown.Add(size - l.current.size)
		l.current.size = size
	}
	return err
}

// continued marks the start of a file that is not its session's first.
const continued = "continued"

// Entries returns those that are in memory, oldest first, and whether there were more.
func (l *Log) Entries() (entries []Entry, dropped bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Concat(l.lasting, l.entries), l.dropped
}

// Latest returns so many steps at most, oldest first.
func (l *Log) Latest(n int) (records []Record) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range l.entries[max(0, len(l.entries)-n):] {
		records = append(records, e.Record)
	}
	return Steps(records)
}

// Unsaved returns the records that are only in this process's memory, of one session or for "" of all.
func (j *Journal) Unsaved(session string) []Record { return j.unsaved(session, map[*Log]int64{}) }

// unsaved leaves out those that have been seen, and counts the rest as seen.
func (j *Journal) unsaved(session string, seen map[*Log]int64) (records []Record) {
	j.mu.Lock()
	logs := slices.AppendSeq(slices.Clone(j.ended), maps.Values(j.live))
	j.mu.Unlock()
	maps.DeleteFunc(seen, func(l *Log, _ int64) bool { return !slices.Contains(logs, l) })
	for _, l := range logs {
		if session == "" || session == l.session {
			records = append(records, l.unsavedAfter(seen)...)
		}
	}
	return records
}

func (l *Log) unsavedAfter(seen map[*Log]int64) (records []Record) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, entries := range [][]Entry{l.lasting, l.entries} {
		from, _ := slices.BinarySearchFunc(entries, seen[l]+1, func(e Entry, serial int64) int { return cmp.Compare(e.serial, serial) })
		for _, e := range entries[from:] {
			if seen[l] = e.serial; !e.saved {
				records = append(records, e.Record)
			}
		}
	}
	return records
}
