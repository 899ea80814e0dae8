package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/record"
)

func list(heading string, paths []string) {
	if len(paths) > 0 {
		fmt.Println(heading)
	}
	for _, path := range paths {
		fmt.Println(" ", text.Line(path, 4096))
	}
}

var errDeclined = errors.New("nothing was changed; answer y, or give --yes")

// carry describes a plan and makes its change. It fails if any of it is left undone.
func carry(ctx context.Context, plan *record.Plan, ask asker) error {
	if list("These files are in conflict:", plan.Conflicts); plan.Conflicts != nil {
		return errors.New("nothing was changed, since something else is in their place or has changed too")
	}
	doubtful := describe(plan)
	question := "Go ahead?"
	if len(doubtful) > 0 {
		question = "This also takes back what may be your own work, in " + text.Line(strings.Join(doubtful, ", "), 1000) + ". Go ahead?"
	}
	if !plan.Empty() && !ask(ctx, question) {
		return errDeclined
	}
	undo, err := plan.Carry(ctx)
	if undo != "" {
		list("Taken back too, though it may have been your own work:", doubtful)
		fmt.Println("To undo this: opencode-gateway restore", undo)
	}
	if err == nil && len(plan.Left) > 0 {
		return fmt.Errorf("%d file(s) were changed, and %d left as they are", len(plan.Files), len(plan.Left))
	}
	return err
}

// describe prints a plan, and returns what in it may not be the run's.
func describe(plan *record.Plan) (doubtful []string) {
	const perhaps, since = "(may not be the run's)", "(changed since the run)"
	marks := map[string]string{}
	for _, path := range plan.Doubtful {
		marks[path] = perhaps
	}
	for _, path := range plan.Since {
		marks[path] = since
	}
	var lines []string
	for _, f := range plan.Files {
		line := map[string]string{"added": "create ", "deleted": "delete ", "modified": "change "}[f.Status] + f.Path
		// Making a file anew takes nothing from anyone.
		if mark := marks[f.Path]; mark != "" && f.Status != "added" {
			line, doubtful = line+" "+mark, append(doubtful, f.Path)
		}
		lines = append(lines, line)
	}
	list("In "+plan.Dir()+":", lines)
	for _, r := range plan.Repositories {
		if lines = nil; r.NeedsRepair {
			lines = []string{"put back its commits"}
		}
		for _, m := range r.Moves {
			line := m.Describe()
			if !m.Own && m.Before != "" {
				line, doubtful = line+" "+perhaps, append(doubtful, m.Label())
			}
			lines = append(lines, line)
		}
		list("In the repository at "+r.Dir+":", lines)
	}
	list("These are left as they are, since they are too large to keep, were not recorded, or are a worktree's secrets, ignored files or commits:", plan.Left)
	return doubtful
}

// asker puts a question to the person, unless they have said yes to all.
type asker func(ctx context.Context, question string) bool

// newAsker leaves its reader behind if a signal comes first, since the program then ends.
func newAsker(yes bool) asker {
	input := bufio.NewReader(os.Stdin)
	return func(ctx context.Context, question string) bool {
		if yes || ctx.Err() != nil {
			return yes
		}
		fmt.Print(question, " [y/N] ")
		answers := make(chan string, 1)
		go func() {
			answer, _ := input.ReadString('\n')
			answers <- strings.ToLower(strings.TrimSpace(answer))
		}()
		select {
		case answer := <-answers:
			return answer == "y" || answer == "yes"
		case <-ctx.Done():
			return false
		}
	}
}
