package remote

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/credential"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/handle"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/opencode"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/tool"
)

// maxInteractions is how many a report lists; the others follow as these are answered.
// maxQuestions is as in respondInput.
const maxInteractions, maxQuestions = 8, 20

// interaction is something that a job waits for.
type interaction struct {
	Handle string `json:"interaction"`
	// Kind is permission or question.
	Kind string `json:"kind"`

	Permission string   `json:"permission,omitempty"`
	Patterns   []string `json:"patterns,omitempty"`
	Always     []string `json:"always,omitempty"`
	Diff       string   `json:"diff,omitempty"`
	// Command is never cut, and Directory is where it would run, from the workspace.
	Command   string `json:"command,omitempty"`
	Directory string `json:"directory,omitempty"`

	Questions []opencode.Question `json:"questions,omitempty"`
}

func (j job) interactions(requests []opencode.Request) (list []interaction) {
	server := j.session.owner.server
	for _, r := range requests[:min(len(requests), maxInteractions)] {
		content := j.content()
		content.Request, content.Issued = r.ID, time.Now().Truncate(time.Minute).Unix() // so that polls agree
		i := interaction{Handle: j.session.owner.seal(handle.Interaction, content), Kind: "question"}
		if r.Permission != "" {
			diff := strings.ReplaceAll(r.Diff, server.Workspace.Dir+"/", "")
			i.Kind, i.Permission, i.Patterns, i.Always, i.Diff = "permission", r.Permission, quoteAll(r.Patterns), quoteAll(r.Always), quote(diff, maxText)
		}
		if r.Command != nil {
			i.Command, i.Directory = scrub(r.Command.Text), cmp.Or(server.Workdir(*r.Command), ".")
		}
		for _, q := range r.Questions[:min(len(r.Questions), maxQuestions)] {
			asked := opencode.Question{Question: quote(q.Question, 4000), Options: []opencode.Option{}, Multiple: q.Multiple}
			for _, o := range q.Options[:min(len(q.Options), maxQuestions)] {
				asked.Options = append(asked.Options, opencode.Option{Label: quote(o.Label, 200), Description: quote(o.Description, 500)})
			}
			i.Questions = append(i.Questions, asked)
		}
		list = append(list, i)
	}
	return list
}

// quoteAll shares maxText among the patterns, and leaves none out: each is being approved.
func quoteAll(patterns []string) (quoted []string) {
	for _, p := range patterns {
		quoted = append(quoted, quote(p, maxText/len(patterns)))
	}
	return quoted
}

type respondInput struct {
	Interaction string     `json:"interaction" max:"512"`
	Answers     [][]string `json:"answers,omitempty" max:"20,20,4000" jsonschema:"For each question, the labels chosen or your own words"`
	Decision    string     `json:"decision,omitempty" enum:"once,always,reject" jsonschema:"For a permission; always holds for this session. A question can be rejected too"`
	Message     string     `json:"message,omitempty" max:"4000" jsonschema:"With reject: why, or what to do instead. The agent goes on"`
	waitInput
}

func (g *Gateway) interactionRespond(ctx context.Context, call tool.Call, in respondInput) (*report, error) {
	if (in.Answers == nil) == (in.Decision == "") {
		return nil, problem.New(problem.InvalidArguments, "give either answers or a decision")
	} else if in.Message != "" && in.Decision != "reject" {
		return nil, problem.New(problem.InvalidArguments, "a message goes only with the decision reject")
	}
	return withHandle(ctx, g, handle.Interaction, in.Interaction, func(o *owned, c handle.Content) (*report, error) {
		j := jobOf(o, c)
		state, err := j.run.Look(ctx)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(state.Requests, func(r opencode.Request) bool { return r.ID == c.Request })
		if i < 0 {
			return nil, opencode.ErrNotPending
		}
		if err := g.respond(ctx, call, j, state.Requests[i], in); err != nil {
			return nil, err
		}
		return g.follower.pollAfter(ctx, j, in.wait()), nil
	})
}

func (g *Gateway) respond(ctx context.Context, call tool.Call, j job, r opencode.Request, in respondInput) error {
	switch isQuestion := r.Permission == ""; {
	case in.Decision == "reject":
		return g.reject(ctx, call, j, r, strings.TrimSpace(in.Message))
	case isQuestion && len(in.Answers) != min(len(r.Questions), maxQuestions):
		return problem.New(problem.InvalidArguments, "give answers, with one list for each question, or reject")
	case isQuestion:
		if err := g.screener.check(ctx, call, strings.Join(slices.Concat(in.Answers...), "\n")); err != nil {
			return err
		}
		return j.run.Answer(ctx, r, in.Answers)
	case in.Decision == "":
		return problem.New(problem.InvalidArguments, "a permission needs a decision")
	case j.session.rights().Policy != credential.Full:
		return problem.New(problem.Forbidden, "approving needs the full policy, in a session that began with it; you can reject")
	}
	if err := j.run.Approve(ctx, r); err != nil {
		return err
	}
	g.audit.write(j.session.owner.entry(call.ID, "approve_"+r.Permission, in.Decision))
	if in.Decision == "always" {
		return g.remember(ctx, j.session, r)
	}
	return nil
}

// reject takes the client's reason, which may be "".
func (g *Gateway) reject(ctx context.Context, call tool.Call, j job, r opencode.Request, reason string) error {
	if reason == "" {
		return j.run.Reject(ctx, r, "The client rejected this. Go on without it, and say what is left undone.")
	}
	if err := g.screener.check(ctx, call, reason); err != nil {
		return err
	}
	if reason = "The client rejected this, and says: " + reason; r.Permission != "" {
		return j.run.Reject(ctx, r, reason)
	}
	return j.run.Answer(ctx, r, slices.Repeat([][]string{{reason}}, len(r.Questions))) // rejecting a question would end the run
}
