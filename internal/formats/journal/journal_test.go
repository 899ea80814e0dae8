package journal

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const week = 7 * 24 * time.Hour

func logIn(dir, session string, keep time.Duration) *Log {
	l := Open(dir).Log(session)
	l.Keep(keep)
	return l
}

func (l *Log) did(details ...string) {
	for _, detail := range details {
		l.Add(Entry{Record: Record{By: Agent, Action: "press_key", Detail: detail}})
	}
}

func texts(r *Reader) (all []string) {
	for _, record := range Steps(slices.Collect(r.Next())) {
		all = append(all, record.Row().Text)
	}
	return all
}

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.EqualFunc(got, want, strings.Contains) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func only(t *testing.T, dir, kind string) string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(dir, "*."+kind))
	if len(paths) != 1 {
		t.Fatalf("the files are %v", paths)
	}
	return paths[0]
}

func age(t *testing.T, path string, by time.Duration) {
	t.Helper()
	if err := os.Chtimes(path, time.Time{}, time.Now().Add(-by)); err != nil {
		t.Fatal(err)
	}
}

// stored is version 1 of the format, which every later release must read.
const stored = `{"version":1,"time":"2026-01-02T03:04:05Z","session":"a","by":"broker","action":"describe","outcome":"ok","about":{"title":"Tidy up"}}
{"version":1,"time":"2026-01-02T03:04:06Z","millis":40,"session":"a","by":"agent","action":"click","outcome":"ok","page":"t1",` +
	`"url":"https://shop.example/orders","title":"Orders","elements":[{"role":"button","name":"Delete","within":"Order 12"}],` +
	`"sent":[{"method":"DELETE","url":"https://shop.example/api/orders/12","status":500}]}
`

func TestVersionOneIsRead(t *testing.T) {
	for _, content := range []string{stored, strings.ReplaceAll(stored, "\n", "\r\n") + "\r\n"} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, keyOf("a")+"-1-604800s.jsonl"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		index, records := Index{}, slices.Collect(Open(dir).Reader("").Next())
		for _, r := range records {
			index.Add(r)
		}
		s, row := index.Latest()[0], Steps(records)[0].Row()
		expect(t, []string{fmt.Sprint(s.Name(), s.Steps, s.Writes, s.Errors), row.Text, row.Place, fmt.Sprint(row.Lines)},
			"Tidy up1 1 1", "Click button “Delete” in “Order 12”", "Orders · shop.example/orders", "{Sent: DELETE /api/orders/12 [500] true true}")
	}
}

func TestACrashAtAnyByteCostsOnlyTheLastRecord(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		dir := t.TempDir()
		logIn(dir, "a", week).did("0", "1", "2", "3")
		path := only(t, dir, steps)
		whole, _ := os.ReadFile(path)
		left := string(whole[:random.IntN(len(whole))])
		if err := os.WriteFile(path, []byte(left), 0o600); err != nil {
			t.Fatal(err)
		}
		age(t, path, time.Minute)
		logIn(dir, "a", week).did("after")

		var want []string
		for i := range strings.Count(left, `"}`+"\n") + strings.Count(left[max(0, len(left)-2):], `"}`) {
			want = append(want, fmt.Sprint("Press ", i))
		}
		if last := left[strings.LastIndex(left, "\n")+1:]; last != "" && !strings.HasSuffix(string(whole[:len(left)+1]), "\n") {
			want = append(want, "torn")
		}
		expect(t, texts(Open(dir).Reader("a")), append(want, "Press after")...)
	}
}

func TestADiskThatFailsLeavesAMarkAndLosesNothingInMemory(t *testing.T) {
	dir := t.TempDir()
	l := logIn(dir, "a", week)
	l.did("before")
	path := only(t, dir, steps)
	if os.Rename(path, path+".aside") != nil || os.Symlink(dir, path) != nil { // which cannot be written
		t.Fatal("cannot set it up")
	}
	l.did("lost", "lost too")
	if os.Remove(path) != nil || os.Rename(path+".aside", path) != nil {
		t.Fatal("cannot put it back")
	}
	l.did("after")
	expect(t, texts(Open(dir).Reader("a")), "before", "could not be written", "after")
	expect(t, texts(l.journal.Reader("a")), "before", "could not be written", "lost", "lost too", "after")
	if err := os.Remove(path); err != nil { // as if its first record had found no room
		t.Fatal(err)
	}
	expect(t, []string{slices.Collect(Open(dir).Reader("").Next())[0].Session}, "a")
}

func TestAReaderGivesEachRecordOnce(t *testing.T) {
	for _, keep := range []time.Duration{0, week} {
		dir := filepath.Join(t.TempDir(), "journal")
		l := logIn(dir, "a", keep)
		r := l.journal.Reader("a")
		l.did("one")
		logIn(dir, "b", keep).did("another's")
		expect(t, texts(r), "one")
		l.did("two")
		l.End()
		expect(t, texts(r), "two")
		expect(t, texts(r))
		if info, err := os.Stat(dir); (err == nil) != (keep > 0) || err == nil && info.Mode().Perm() != 0o700 {
			t.Errorf("kept for %v: %v, %v", keep, info, err)
		}
	}
}

func TestOldFilesGoByTheirOwnTimeOrAShorterOne(t *testing.T) {
	dir := t.TempDir()
	logIn(dir, "a", week).did("a")
	path := only(t, dir, steps)
	age(t, path, 3*24*time.Hour)
	Open(dir).Prune(forever)
	expect(t, texts(Open(dir).Reader("a")), "a")
	age(t, path, week+time.Minute)
	expect(t, texts(Open(dir).Reader("a")))
	age(t, path, 3*24*time.Hour)
	Open(dir).Prune(24 * time.Hour)
	if left := list(dir, ""); left != nil {
		t.Errorf("%v is left", left)
	}
}

func TestAFloodIsBoundedAndCrowdsOutNoOtherSession(t *testing.T) {
	dir := t.TempDir()
	logIn(dir, "quiet", week).did("kept")
	l := logIn(dir, "loud", week)
	l.Add(Entry{Record: Record{By: Agent, Action: "mock_requests"}, Lasts: "mocks"})
	for range 50 {
		l.Add(Entry{Record: Record{By: Agent, Action: "take_screenshot", Detail: strings.Repeat("x", 500_000), Image: make([]byte, 1<<20)}, Size: 1 << 20})
	}
	var total int64
	for _, f := range list(dir, "") {
		total += f.size
	}
	if total > maxSessionSteps+maxSessionPictures+pruneAfter {
		t.Errorf("it takes %d bytes", total)
	}
	expect(t, texts(Open(dir).Reader("quiet")), "kept")
	expect(t, texts(Open(dir).Reader("loud"))[:1], "past the journal's limits")
	entries, dropped := l.Entries()
	if !dropped || len(entries) > 10 || entries[0].Lasts != "mocks" || l.journal.Picture(entries[1].Picture) == nil {
		t.Errorf("%d entries are in memory", len(entries))
	}
}
