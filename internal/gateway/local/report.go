package local

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/engine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/git"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
)

// maxAnswer stays under the 25,000 tokens at which Claude Code refuses a result.
const maxAnswer = 60_000

// place is where a session works.
type place struct {
	SessionID string `json:"session_id,omitempty"`
	// Status is running, completed, or blocked if a rejection ended the run.
	Status   string `json:"status,omitempty"`
	GitRoot  string `json:"git_root,omitempty"`
	Worktree string `json:"worktree,omitempty"`
}

func (rec stored) place(status string) place {
	return place{rec.ID, status, git.Root(rec.Cwd), rec.Worktree}
}

// report is the result of a run.
type report struct {
	place
	Summary   string   `json:"summary"`
	Findings  []string `json:"findings,omitzero"`
	Truncated bool     `json:"truncated,omitzero"`
	engine.Effects
	Rejected    []string            `json:"rejected,omitempty"`
	Usage       opencode.Usage      `json:"usage,omitzero"`
	Screenshots []engine.Screenshot `json:"screenshots,omitzero"`
}

func (r *report) Pictures() []engine.Screenshot { return r.Screenshots }

// conclude stores how a run has ended, and returns its result. An error names the session, which can go on.
func (f *front) conclude(rec stored, o *engine.Outcome, err error) (*report, error) {
	o = cmp.Or(o, &engine.Outcome{Effects: engine.NoEffects()})
	r := report{place: rec.place("completed"), Truncated: o.Truncated || len(o.Text) > maxAnswer, Effects: o.Effects, Rejected: o.Rejected, Usage: o.Usage, Screenshots: o.Screenshots}
	if r.Summary, r.Findings = split(text.Cut(o.Text, maxAnswer)); o.Blocked {
		r.Status = "blocked"
	}
	for i, p := range r.Screenshots { // some clients drop the pictures of a result
		name := fmt.Sprintf("%d-%d.%s", r.Run, i+1, path.Base(p.MIMEType))
		if saved, err := f.engine.Store.Sessions.KeepPicture(rec.ID, name, p.Data); err == nil {
			r.Screenshots[i].Path = saved
		}
	}
	rec.Current, rec.Last = nil, &lastRun{Ended: now(), Result: r.Status, report: r}
	cause := problem.From(err)
	if cause != nil {
		rec.Last.Result, rec.Last.Status, rec.Last.Error = string(cause.Code), "failed", cause
	}
	f.save(rec)
	if cause == nil {
		return &r, nil
	}
	cause = cause.With("session_id", rec.ID).With("files_changed", r.Files).With("commands", r.Commands)
	if r.Warnings != nil {
		cause = cause.With("warnings", r.Warnings).With("discarded", append([]string{}, r.Discarded...))
	}
	for key, list := range map[string][]string{"discarded_refs": r.DiscardedRefs, "unrecoverable": r.Unrecoverable, "project_files_changed": r.HomeFiles} {
		if len(list) > 0 {
			cause = cause.With(key, list)
		}
	}
	return nil, cause
}

var (
	findingsHeading = regexp.MustCompile(`(?im)^(?:#{1,6} +\**findings:?\**|\*\*findings:?\*\*|findings:):?[ \t\r]*$`)
	bullet          = regexp.MustCompile(`^(?:[-*+•]|\d+[.)]) +`)
)

// split takes the bullets under a Findings heading out of an answer. All else is the summary.
func split(answer string) (summary string, findings []string) {
	findings = []string{}
	at := findingsHeading.FindStringIndex(answer)
	if at == nil {
		return answer, findings
	}
	rest := answer[at[1]:]
	for line := range strings.Lines(rest) {
		if mark := bullet.FindString(line); mark != "" {
			findings = append(findings, line[len(mark):])
		} else if n := len(findings); n > 0 && strings.ContainsAny(line[:1], " \t\r\n") {
			findings[n-1] += line
		} else if strings.TrimSpace(line) != "" {
			break
		}
		rest = rest[len(line):]
	}
	if len(findings) == 0 {
		return answer, findings
	}
	for i := range findings {
		findings[i] = strings.TrimSpace(findings[i])
	}
	return strings.TrimSpace(strings.TrimSpace(answer[:at[0]]) + "\n\n" + rest), findings
}
