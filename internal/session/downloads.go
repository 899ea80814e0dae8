package session

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
)

// downloadLog is what the model has heard of each download, by ID.
type downloadLog struct {
	told, listed map[string]string
}

func states(downloads []cdp.Download) map[string]string {
	byID := map[string]string{}
	for _, d := range downloads {
		byID[d.ID] = d.State
	}
	return byID
}

func inProgress(d cdp.Download) bool { return d.State == "inProgress" }

func describeDownload(d cdp.Download) string {
	switch name := text.Quote(d.Name, maxTitle); {
	case inProgress(d) && d.Total > 0:
		return fmt.Sprintf("Downloading %s: %d of %d bytes", name, d.Received, d.Total)
	case inProgress(d):
		return fmt.Sprintf("Downloading %s: %d bytes", name, d.Received)
	case d.State == "completed":
		return fmt.Sprintf("Downloaded %s, %d bytes, to %s", name, d.Received, text.Quote(d.Path, maxURL*4))
	default:
		return fmt.Sprintf("The download of %s failed or was cancelled", name)
	}
}

// news returns the changes that the model has not heard of.
func (l *downloadLog) news(downloads []cdp.Download) (lines []string) {
	for _, d := range downloads {
		if l.told[d.ID] != d.State {
			lines = append(lines, describeDownload(d))
		}
	}
	l.told = states(downloads)
	return lines
}

// listDownloads waits until none is under way and one has ended since the last list.
func (c *call) listDownloads(ctx context.Context) (string, error) {
	var downloads []cdp.Download
	c.until(ctx, time.Duration(c.Args.Int("wait"))*time.Millisecond, func(ts *tabSet) bool {
		downloads = c.browser.Downloads(c.s.id)
		return !slices.ContainsFunc(downloads, inProgress) && !maps.Equal(states(downloads), ts.downloads.listed)
	})
	downloads = c.browser.Downloads(c.s.id)
	c.inspect(func(ts *tabSet) { ts.downloads = downloadLog{states(downloads), states(downloads)} })
	lines := make([]string, len(downloads))
	for i, d := range downloads {
		lines[i] = describeDownload(d)
	}
	return cmp.Or(strings.Join(lines, "\n"), "You have no downloads."), context.Cause(ctx)
}
