package dashboard

import (
	"testing"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

func TestABlankCardComesFirstAndThenOneWithNews(t *testing.T) {
	now := time.Now()
	tabs := []subject{{target: "quiet"}, {target: "busy", news: "clicked"}, {target: "blank"}}
	pictures := map[ownership.Target]*picture{"quiet": {taken: now.Add(-latest / 2)}, "busy": {taken: now}, "blank": {}}
	for _, want := range []ownership.Target{"blank", "busy", "quiet"} {
		next, _ := mostStale(tabs, pictures)
		if next.target != want {
			t.Fatalf("%s is next, want %s", next.target, want)
		}
		pictures[want] = &picture{taken: now, news: next.news}
	}
}
