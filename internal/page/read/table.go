package read

import (
	"context"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
)

// MaxRows is the most that are read of one table.
const MaxRows = 200_000

// RowCount says how many rows a list draws, and how many it has. Headers are in neither.
type RowCount struct {
	Shown int `json:"shown"`
	// Total is below 0 if it is not known, and Estimated says that it was worked out from the list's height.
	Total     int  `json:"total"`
	Estimated bool `json:"estimated"`
	// Stated says that the page gives it.
	Stated  bool `json:"stated"`
	Headers int  `json:"headers"`
}

// Doubts are the reasons why a table may have more rows than were read.
type Doubts struct {
	// Blanks counts the gaps that were passed over, where rows may not have loaded.
	Blanks int
	// Waited is how long no rows came at its end, if the page might have been about to add some.
	Waited time.Duration
}

const (
	// briefWait is how long a page gets to add rows at a list's end.
	briefWait = 300 * time.Millisecond
	// longWait is for one that has set a timer or used a WebSocket, since nothing shows when those have had their effect.
	longWait = 2 * time.Second
	// maxAnswers ends the wait in a page that makes requests all the time.
	maxAnswers = 4
)

// Table gives each row of the table, grid or list that an element is, holds or is a part of, until there is no more
// or the caller wants no more. It scrolls one that draws only the rows in view, and then scrolls it back.
// opened is called first.
func Table(ctx context.Context, p *page.Page, e page.Element, opened func(RowCount) error, row func(cells []string) (more bool)) (Doubts, error) {
	end := listEnd{page: p, since: p.Mark(), asked: p.Mark()}
	defer closeTable(e.Doc.Frame).Post()
	count, err := openTable(e).Run(ctx)
	if err != nil {
		return Doubts{}, err
	} else if count == nil {
		return Doubts{}, e.Failure("is no table, grid or list, and holds none").Advise("Give one, or an element around it. read_page reads any other part.")
	}
	if err := opened(*count); err != nil {
		return Doubts{}, err
	}
	for patience := briefWait; ; {
		next, err := nextRows(e.Doc.Frame, patience).Run(ctx)
		if err != nil && !page.Refused(err) {
			return Doubts{}, err
		} else if err != nil || next.Broken {
			return Doubts{}, e.Failure("changed, or did not draw all its cells, while it was being read").Advise("Read it again once the page is still.")
		}
		for _, cells := range next.Rows {
			if !row(cells) {
				return Doubts{Blanks: next.Blanks}, nil
			}
		}
		switch {
		case len(next.Rows) == 0 && patience == 0:
			return Doubts{next.Blanks, end.waited}, nil
		case len(next.Rows) == 0:
			patience = end.await(ctx, next)
		case patience > 0:
			patience, end.answers, end.waited = briefWait, 0, 0
		}
	}
}

// listEnd decides whether more rows may come, each time that none have.
type listEnd struct {
	page *page.Page
	// since began with the reading, and asked with the last wait for answers.
	since, asked page.Aftermath
	// answers counts those waits since the last rows came.
	answers int
	// waited is the longest wait since then that left it open whether more would.
	waited time.Duration
}

// await waits for the page's requests, and returns how long the page then gets to add rows. 0 ends the list.
func (l *listEnd) await(ctx context.Context, last rowBatch) time.Duration {
	given := time.Duration(last.Given) * time.Millisecond
	switch {
	case given == 0:
		return 0
	case l.answers < maxAnswers && (l.asked.Effects().Requested || l.since.Effects().Pending):
		if !l.since.AwaitAnswers(ctx, page.ClickTimeout) {
			l.waited = page.ClickTimeout
			return 0
		}
		l.answers, l.asked = l.answers+1, l.page.Mark()
		return briefWait
	case l.waited == 0 && (last.Planned || l.since.Messaged()):
		l.waited = max(given, longWait)
		if given < longWait {
			return longWait
		}
	}
	return 0
}

type rowBatch struct {
	Rows   [][]string `json:"rows"`
	Blanks int        `json:"blanks"`
	Broken bool       `json:"broken"`
	// Given is how many milliseconds the page last had to add rows. It is 0 for a list that nothing would make longer.
	Given int `json:"given"`
	// Planned says that the page has set a timer during the reading.
	Planned bool `json:"planned"`
}

// PartialList is one that has more rows than it draws.
type PartialList struct {
	Node page.Node `json:"node"`
	RowCount
}

// PartialLists returns those of the main document.
func PartialLists(ctx context.Context, p *page.Page) []PartialList {
	lists, _ := partialLists(p.Main()).Run(ctx)
	return lists
}
