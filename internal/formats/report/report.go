// Package report writes sessions' steps as one HTML file, to attach to a pull request or a bug.
//
// The file has no script and asks for nothing, and whatever came from a page or an agent is text in it.
package report

import (
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/journal"
)

// maxListed is how many writes, and how many errors, a summary names.
const maxListed = 20

// Session is one part of a report.
type Session struct {
	Summary journal.Summary
	Steps   []journal.Record
	// Picture returns a screenshot by its name in the journal, or nil.
	Picture func(name string) []byte

	// Verdict is "passed", "failed" or "skipped" for a flow, and Reason says why it failed.
	Verdict, Reason string
}

//go:embed report.html
var source string

var layout = template.Must(template.New("").Funcs(template.FuncMap{"count": count}).Parse(source))

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

type section struct {
	Session
	Anchor, Name, About string
	Rows                []row
	Writes, Errors      listing
}

type row struct {
	journal.Row
	Anchor, Clock string
	// Source is its picture's, and Gone says that this is no longer kept.
	Source template.URL
	Gone   bool
}

// listing is the first few of some lines, each with its row.
type listing struct {
	Items []item
	More  int
}

type item struct {
	journal.Line
	Row row
}

func (l *listing) add(line journal.Line, r row) {
	if len(l.Items) < maxListed {
		l.Items = append(l.Items, item{line, r})
	} else {
		l.More++
	}
}

// Write writes a report. Its times are in UTC, since its readers may be anywhere.
func Write(w io.Writer, sessions []Session) error {
	page := struct {
		Title    string
		Sections []section
	}{}
	verdicts := map[string]int{}
	for i, s := range sessions {
		page.Sections = append(page.Sections, sectionOf(fmt.Sprint("s", i+1), s))
		verdicts[s.Verdict]++
	}
	if page.Title = fmt.Sprintf("%d of %s passed", verdicts["passed"], count(len(sessions), "flow")); len(sessions) == 1 {
		page.Title = page.Sections[0].Name
	}
	return layout.Execute(w, page)
}

func sectionOf(anchor string, s Session) section {
	out := section{Session: s, Anchor: anchor, Name: s.Summary.Name(), About: about(s.Summary)}
	for i, step := range s.Steps {
		r := row{Row: step.Row(), Anchor: fmt.Sprint(anchor, "-", i+1), Clock: step.Time.UTC().Format(time.TimeOnly)}
		if r.Picture != "" {
			r.Image = s.Picture(r.Picture)
		}
		if kind := http.DetectContentType(r.Image); strings.HasPrefix(kind, "image/") {
			r.Source = template.URL("data:" + kind + ";base64," + base64.StdEncoding.EncodeToString(r.Image))
		}
		r.Gone = r.Picture != "" && r.Source == ""
		for _, line := range r.Lines {
			if line.Write {
				out.Writes.add(line, r)
			}
			if line.Failed {
				out.Errors.add(line, r)
			}
		}
		if step.Action == journal.Gap {
			out.Errors.add(journal.Line{Text: "The record is not whole", Failed: true}, r)
		}
		out.Rows = append(out.Rows, r)
	}
	return out
}

// about leaves out the project's full path, which would name its owner's home.
func about(s journal.Summary) string {
	var parts []string
	if !s.Started.IsZero() {
		took := s.Last.Sub(s.Started)
		if took = took.Round(time.Second / 10); took > time.Minute {
			took = took.Round(time.Second)
		}
		parts = append(parts, s.Started.UTC().Format("2 January 2006, 15:04 MST"), took.String())
	}
	if s.Project != "" {
		parts = append(parts, strings.TrimPrefix(s.Client+" in ", " in ")+path.Base(s.Project))
	}
	return strings.Join(parts, " · ")
}
