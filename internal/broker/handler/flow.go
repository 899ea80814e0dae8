package handler

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/flow"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/input"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/read"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
)

func init() { Register(action.ExportFlow, exportFlow) }

func exportFlow(_ context.Context, env *Env, args action.ExportFlowArgs) (_ reply.Result, err error) {
	f, err := env.Past.History().Flow(args.All, filepath.Dir(args.FilePath), env.Output.Mask.ShowingNamed(false))
	if errors.Is(err, flow.ErrNoStart) {
		return nil, fault.New(fault.ActionFailed, "no step that is remembered has loaded an address").Advise("Start with navigate_page. Steps are forgotten when the session or its broker ends.")
	}
	result := reply.Exported{Steps: len(f.Steps), Variables: f.Variables, Notes: f.Notes}
	for _, s := range f.Steps {
		if flow.Asserts(s.Action) {
			result.Assertions, result.EndsUnmet = result.Assertions+1, s.Unmet
		}
	}
	source := f.JSON()
	if result.Playwright = filepath.Ext(args.FilePath) != ".json"; result.Playwright {
		title, _, _ := strings.Cut(filepath.Base(args.FilePath), ".")
		source, result.Notes = f.Playwright(title)
	}
	result.Saved, err = env.Output.SaveMasked(args.FilePath, []byte(env.Output.Mask.Page(string(source))))
	return result, err
}

// records reports whether the step belongs in a flow: it changes a page, or asserts something of one.
func (env *Env) records() bool {
	a := env.action
	return !env.Replay && !a.NeedsWorker && a != action.SelectPage.Action && (a.Class != action.Reads || flow.Asserts(a))
}

// draft collects what a flow needs of a step beside its arguments.
type draft struct {
	// step is set once it has succeeded.
	step *flow.Step
	// targets has what each of its elements was.
	targets map[string]*flow.Target
	// keyed is what its keys typed in a password's field.
	keyed string
	// faulty says that it is a check that has found something.
	faulty bool
	// dialogs counts those that it has answered itself.
	dialogs atomic.Int32
}

// keyOf tells a step's elements apart.
func keyOf(given action.Element) string { return text.Marshal(given) }

// noteElement remembers what an element is, if the step is recorded. id is what the page has just said of it, or nil.
func (env *Env) noteElement(ctx context.Context, t *tab.Tab, given action.Element, e tab.Element, id *page.Identity) {
	if e.UID != "" && env.records() {
		env.draft.noteTarget(given, describer{env: env, tab: t}.describe(ctx, e, given, id))
	}
}

func (d *draft) noteTarget(given action.Element, target *flow.Target) {
	if d.targets == nil {
		d.targets = map[string]*flow.Target{}
	}
	d.targets[keyOf(given)] = target
}

// noteTyping is called before a text goes to whatever has the focus.
func (env *Env) noteTyping(ctx context.Context, t *tab.Tab, typed string) {
	if env.noteKeys(ctx, t, typed) {
		env.Past.Passwords().Note(typed, "")
	}
}

// noteFilling is called before a field gets a value. A replay has described no element, yet may save its traffic.
func (env *Env) noteFilling(ctx context.Context, field tab.Element, given action.Field) {
	target := env.draft.targets[keyOf(given.Element)]
	if target == nil {
		id, _ := field.Identify(ctx, nil) // if it has gone, the action says so
		target = &flow.Target{Kind: id.Kind, Secret: id.Secret, Hints: id.Hints}
	}
	env.account.open[keyOf(given.Element)] = env.judgeEntry(target.Kind, field.Known.Name+" "+target.Hints, given.Value, target.Secret)
	if target.Kind == "text" && (target.Secret || read.NamesPassword(field.Known.Name) || secret.Named(field.Known.Name)) {
		env.Past.Passwords().Note(given.Value, field.Known.Name)
	}
}

// draftStep is for a step that has succeeded, or a wait that has run out of time.
func (env *Env) draftStep(args action.Args, unmet bool) {
	step, whole := flow.Step{Action: env.action, Unmet: unmet || env.draft.faulty, Dialogs: int(env.draft.dialogs.Load())}, true
	step.Args = env.action.Map(args, func(p action.Param, value any) any {
		if combination, _ := value.(string); p.Name == "key" || p.Name == "submitKey" {
			keys, _ := input.ParseKeys(combination) // it has been checked
			return input.Spell(keys)
		} else if p.Kind != action.ElementRef {
			return value
		}
		var given action.Element
		_ = json.Unmarshal([]byte(text.Marshal(value)), &given) // it has been checked
		whole = whole && env.draft.targets[keyOf(given)] != nil
		return env.draft.targets[keyOf(given)]
	})
	for _, ours := range []string{"page", "includeSnapshot", "filePath", "overwrite", "waitForStableDom"} {
		delete(step.Args, ours)
	}
	for _, rule := range env.Mocks {
		step.Hits = append(step.Hits, rule.Hits)
	}
	if env.tab != nil {
		step.Tab, step.Emulation = int(env.tab.Handle), env.tab.Emulator.Settings()
	}
	if !whole {
		step = flow.Step{Lost: "a " + env.action.Name + " named an element that had gone"}
	} else if env.draft.keyed != "" {
		step = flow.Step{Lost: "keys were pressed in a password's field, which fill would have made a variable"}
	}
	env.Past.Passwords().NoteKeys(env.draft.keyed)
	env.draft.step = &step
}
