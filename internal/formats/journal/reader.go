package journal

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"iter"
	"os"
	"path/filepath"
	"time"
)

// settled is how long after a file's last change a line with no end is taken to be torn.
const settled = 2 * time.Second

// Reader follows the records of one session, or of all. One goroutine may use it.
type Reader struct {
	journal      *Journal
	session, key string
	// read has how much of each file has been, and last the latest record of each key.
	read map[string]int64
	last map[string]Record
	seen map[*Log]int64
}

// Reader starts at the oldest record of a session, or for "" of all.
func (j *Journal) Reader(session string) *Reader {
	r := &Reader{journal: j, session: session, read: map[string]int64{}, last: map[string]Record{}, seen: map[*Log]int64{}}
	if session != "" {
		r.key = keyOf(session)
	}
	return r
}

// Next yields the records that it has not yet, in no certain order. A [Gap] stands for any that are missing.
func (r *Reader) Next() iter.Seq[Record] {
	return func(yield func(Record) bool) {
		for _, f := range list(r.journal.dir, r.key) {
			for _, record := range r.newIn(f) {
				if !yield(record) {
					return
				}
			}
		}
		for _, record := range r.journal.unsaved(r.session, r.seen) {
			if !yield(record) {
				return
			}
		}
	}
}

func (r *Reader) newIn(f file) (records []Record) {
	offset, known := r.read[f.name()]
	switch {
	case f.kind == picture, f.expired(forever), known && offset >= f.size:
		return nil
	case f.kind == gap:
		r.read[f.name()] = 0
		return []Record{r.gap(f, f.began, "the journal could not be written, perhaps for a full disk")}
	}
	data := readFrom(filepath.Join(r.journal.dir, f.name()), offset)
	if time.Since(f.changed) < settled { // its writer may be in the middle of a line
		data = data[:bytes.LastIndexByte(data, '\n')+1]
	}
	r.read[f.name()] = offset + int64(len(data))
	for line := range bytes.Lines(data) {
		var record Record
		before, begun := r.last[f.key]
		switch err := json.Unmarshal(line, &record); {
		case len(bytes.TrimSpace(line)) == 0:
			continue
		case record.Version > Version:
			return append(records, r.gap(f, f.began, "a later release wrote them"))
		case err != nil || record.Version == 0:
			record = r.gap(f, later(before.Time, f.began), "a record is torn or damaged")
		case !begun && record.About != nil && record.Detail == continued:
			r.last[f.key] = record
			records = append(records, r.gap(f, record.Time, "the older ones were past the journal's limits"))
		}
		records, r.last[f.key] = append(records, record), record
	}
	return records
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func (r *Reader) gap(f file, at time.Time, why string) Record {
	session := cmp.Or(r.session, f.session, r.last[f.key].Session)
	return Record{Version: Version, Time: at.UTC(), Session: session, By: Broker, Action: Gap, Outcome: "missing", Detail: why}
}

// readFrom returns what it can. A file may be pruned at any moment.
func readFrom(path string, offset int64) []byte {
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = f.Close() }()
	data, _ := io.ReadAll(io.NewSectionReader(f, offset, 2*maxSessionSteps))
	return data
}

// Picture returns the screenshot that a record names, or nil if that is no longer kept.
func (j *Journal) Picture(name string) []byte {
	if parts := fileName.FindStringSubmatch(name); parts == nil || parts[5] != picture {
		return nil
	}
	data, _ := os.ReadFile(filepath.Join(j.dir, name))
	return data
}
