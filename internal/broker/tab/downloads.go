package tab

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
)

func statesOf(downloads []cdp.Download) map[string]string {
	byID := map[string]string{}
	for _, d := range downloads {
		byID[d.ID] = d.State
	}
	return byID
}

func running(d cdp.Download) bool { return d.State == "inProgress" }

func downloadOf(d cdp.Download) reply.Download {
	return reply.Download{Name: d.Name, Path: d.Path, Received: d.Received, Total: d.Total, Running: running(d), Failed: !running(d) && d.State != "completed"}
}

// downloadNews returns the changes that the model has not heard of, and counts it as told.
func (n *News) downloadNews(downloads []cdp.Download) (events []reply.Event) {
	for _, d := range downloads {
		if n.toldDownloads[d.ID] != d.State {
			events = append(events, downloadOf(d))
		}
	}
	n.toldDownloads = statesOf(downloads)
	return events
}

// TellDownloads lists the session's downloads. It first waits, up to a limit, until none is
// under way and one has ended since the last list.
func (n *News) TellDownloads(ctx context.Context, b *cdp.Browser, wait time.Duration) (list reply.Downloads) {
	n.await(ctx, b, wait, func() bool {
		downloads := b.Owner(n.set.owner).Downloads()
		return !slices.ContainsFunc(downloads, running) && !maps.Equal(statesOf(downloads), n.listedDownloads)
	})
	defer n.set.lockFresh()()
	downloads := b.Owner(n.set.owner).Downloads()
	n.toldDownloads, n.listedDownloads = statesOf(downloads), statesOf(downloads)
	for _, d := range downloads {
		list = append(list, downloadOf(d))
	}
	return list
}

// Navigate loads a page, or waits for the download that it turns out to be to begin. It is
// for work under [Tab.Do].
func (t *Tab) Navigate(ctx context.Context, n page.Navigation) (page.Arrival, error) {
	defer t.shield.Act()()
	before := len(t.Owner.Downloads())
	arrival, err := t.navigator.Go(ctx, n)
	if arrival.Download {
		t.set.News.await(ctx, t.browser, openingTimeout, func() bool { return len(t.Owner.Downloads()) > before })
	}
	return arrival, err
}
