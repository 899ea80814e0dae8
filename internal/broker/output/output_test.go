package output

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
)

func writerIn(t *testing.T) (g Writer, told *[]reply.Event) {
	told = new([]reply.Event)
	return Writer{&Files{Dir: t.TempDir()}, secret.NewMasker(), Refuse, func(e reply.Event) { *told = append(*told, e) }}, told
}

func contentOf(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

func TestNothingThatAnotherWroteIsEverLost(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		dir := t.TempDir()
		a, toldA := writerIn(t)
		b, toldB := writerIn(t)
		writer := map[string]*Files{} // nil for the person
		for i := range rapid.IntRange(1, 12).Draw(r, "steps") {
			path, content := filepath.Join(dir, rapid.SampledFrom([]string{"x", "y"}).Draw(r, "name")), fmt.Sprintf("%03d", i)
			before, who := contentOf(path), rapid.IntRange(0, 2).Draw(r, "who")
			if who == 2 {
				_ = os.WriteFile(path, []byte(content), 0o600)
				writer[path] = nil
				continue
			}
			g, told := []Writer{a, b}[who], []*[]reply.Event{toldA, toldB}[who]
			g.Policy, *told = rapid.SampledFrom([]Policy{Refuse, KeepCopy}).Draw(r, "policy"), nil
			foreign := before != "" && writer[path] != g.Files
			_, err := g.SaveMasked(path, []byte(content))
			if foreign && g.Policy == Refuse {
				if !fault.Has(err, fault.FileExists) || contentOf(path) != before {
					r.Fatalf("got %v, and the file holds %q", err, contentOf(path))
				}
				continue
			}
			if writer[path] = g.Files; err != nil || contentOf(path) != content || foreign != (len(*told) == 1) {
				r.Fatalf("got %v and %v, and the file holds %q", err, *told, contentOf(path))
			}
			if foreign && contentOf(strings.Split((*told)[0].String(), `"`)[1]) != before {
				r.Fatalf("no copy: %v", *told)
			}
		}
	})
}

func TestOfManySessionsWithOneNameOneWritesIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new")
	var wrote atomic.Int64
	var all sync.WaitGroup
	for range 16 {
		g, _ := writerIn(t)
		all.Go(func() {
			if _, err := g.SaveMasked(path, []byte(g.Dir)); err == nil {
				wrote.Add(1)
			}
		})
	}
	if all.Wait(); wrote.Load() != 1 {
		t.Errorf("%d did", wrote.Load())
	}
}

func TestAStagedFileGetsItsNameOrIsKept(t *testing.T) {
	g, _ := writerIn(t)
	path := filepath.Join(t.TempDir(), "trace.txt")
	work := func(staged string) (reply.Result, error) {
		renamed := strings.TrimSuffix(staged, ".txt") + ".json"
		return reply.Report("Saved to " + renamed), os.WriteFile(renamed, []byte("events"), 0o600)
	}
	result, err := g.Staged(path, false, work)
	if left, _ := os.ReadDir(g.Dir); err != nil || result.String() != "Saved to "+path || contentOf(path) != "events" || len(left) > 0 {
		t.Errorf("got %v, %v; the file holds %q, and %v is left", result, err, contentOf(path), left)
	}

	_ = os.WriteFile(path, []byte("the person's"), 0o600)
	_, err = g.Staged(path, false, work)
	kept, _ := filepath.Glob(filepath.Join(g.Dir, "recording*"))
	if len(kept) != 1 || contentOf(kept[0]) != "events" || contentOf(path) != "the person's" || !strings.Contains(err.Error(), kept[0]) {
		t.Errorf("got %v, and kept %v", err, kept)
	}
}
