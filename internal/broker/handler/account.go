package handler

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/journal"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/input"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/read"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
)

// maxElements is how many of a form's fields a record lists.
const maxElements = 50

// account collects what the journal is to say of a step. A text that was typed is kept only once its field is known not
// to be a private one, so a step that fails early keeps none.
type account struct {
	// known has what each element turned out to be, and open those whose values may be kept.
	known map[string]tab.Known
	open  map[string]bool
	// focus is the field that a text was typed in.
	focus *journal.Element
	// key is one that was pressed, and that types nothing.
	key     string
	title   string
	notes   []string
	picture []byte
}

// keptTexts are the arguments of free text that are about a page, and are not entered in it.
var keptTexts = []string{"find", "message", "selector", "submitKey", "textGone", "viewport", "identity", "isolatedContext", "pages"}

func (a *account) noteKnown(given action.Element, e tab.Element) {
	if a.known == nil {
		a.known, a.open = map[string]tab.Known{}, map[string]bool{}
	}
	a.known[keyOf(given)] = e.Known
}

// judgeEntry reports whether what goes into a field may be kept. If not, it is hidden wherever it turns up later.
func (env *Env) judgeEntry(kind, called, value string, isSecret bool) (open bool) {
	if slices.Contains([]string{"toggle", "select", "range", "list", "dropDown"}, kind) {
		return true
	}
	degree := secret.PrivacyOf(called, value)
	if isSecret {
		degree = secret.Private
	}
	if degree != secret.Public {
		env.Output.Mask.AddPrivate(value, degree)
		return false
	}
	return kind != "" && kind != "terminal" // which may be asking for a password
}

// noteKeys is called before a text goes to whatever has the focus. It reports whether that is a password's field.
func (env *Env) noteKeys(ctx context.Context, t *tab.Tab, typed string) (isSecret bool) {
	f := t.Keyboard.Focus(ctx)
	movesOn := strings.Contains(typed, "\t") || f.SingleLine && strings.Contains(strings.TrimSpace(typed), "\n")
	if !env.judgeEntry(f.Kind, f.Label+" "+f.Hints, typed, f.Secret) || movesOn {
		typed = journal.Hidden
	}
	env.account.focus = &journal.Element{Role: cmp.Or(roleOf(f), "the page"), Name: f.Label, Value: &typed}
	return f.Secret
}

func roleOf(f input.Focus) string {
	if f.Kind == "text" {
		return "textbox"
	}
	return f.Kind
}

// notePicture keeps a screenshot, unless it may show what the journal must not hold.
func (env *Env) notePicture(ctx context.Context, t *tab.Tab, picture []byte) {
	private := func(e read.Entry) bool { return e.Secret || secret.PrivacyOf(e.Called, e.Value) != secret.Public }
	if slices.ContainsFunc(read.Entries(ctx, t.Page), private) {
		env.account.notes = []string{"The picture is not kept, since a password, a code or a card's number showed in a field."}
	} else {
		env.account.picture = picture
	}
}

// Entry returns what the journal is to hold of a step, which may have failed or never run. Its record is not masked yet.
func (env *Env) Entry(a *action.Action, args action.Args, failure string) journal.Entry {
	e := journal.Entry{Record: journal.Record{By: journal.Agent, Action: a.Name, URL: env.URL, Title: env.account.title}}
	e.Notes, e.Image = env.account.notes, env.account.picture
	if env.tab != nil {
		e.Page = env.tab.Handle.String()
	}
	if step := env.draft.step; step != nil {
		e.Replay, e.Size, e.Lasts = *step, len(text.Marshal(step.Args)), step.Lasts()
	}
	var details []string
	var left []string // the texts that are left out, which an error may repeat
	var last string
	a.Map(args, func(p action.Param, value any) any {
		given, _ := value.(string)
		switch n := len(e.Elements); {
		case p.Kind == action.ElementRef:
			var element action.Element
			_ = json.Unmarshal([]byte(text.Marshal(value)), &element) // it has been checked
			last, e.Elements = keyOf(element), append(e.Elements, env.elementOf(element))
		case n > 0 && (p.Name == "value" || p.Name == "values" || p.Kind == action.Secret):
			if p.Kind == action.Secret {
				given = "[secret:" + given + "]"
			} else if !env.account.open[last] {
				left, given = append(left, given), journal.Hidden
			} else if earlier := e.Elements[n-1].Value; earlier != nil {
				given = *earlier + ", " + given
			}
			e.Elements[n-1].Value = &given
		default:
			if detail, kept := detailOf(a, p, value); !kept {
				left = append(left, given)
			} else if detail != "" {
				details = append(details, detail)
			}
		}
		return value
	})
	if focus := env.account.focus; focus != nil && a != action.PressKey.Action {
		e.Elements = append(e.Elements, *focus)
	}
	if rules, ok := args["rules"].([]any); ok {
		details = []string{fmt.Sprint(len(rules), " rule(s)")}
	} else if a == action.PressKey.Action {
		details = []string{cmp.Or(env.account.key, "a character's key")}
	}
	if more := len(e.Elements) - maxElements; more > 0 {
		e.Elements, details = e.Elements[:maxElements], append(details, fmt.Sprintf("and %d more", more))
	}
	e.Detail, e.Error = strings.Join(details, ", "), without(failure, left)
	return e
}

// elementOf names an element by what it was, or else as the call did.
func (env *Env) elementOf(given action.Element) journal.Element {
	known, found := env.account.known[keyOf(given)]
	e := journal.Element{Role: cmp.Or(known.Role, given.Role), Name: cmp.Or(known.Name, given.Name, given.Selector, given.TestID)}
	if !found {
		e.Name = cmp.Or(e.Name, given.UID)
	}
	if e.Role == "generic" || e.Role == "StaticText" {
		e.Role = ""
	}
	target := env.draft.targets[keyOf(given)]
	if target != nil && len(e.Name) == 1 && secret.PrivacyOf(target.Hints, e.Name) == secret.Private { // a key of a PIN's pad
		e.Name = journal.Hidden
	}
	if target != nil && target.Within != nil {
		e.Within = target.Within.Name
	} else if given.Within != nil {
		e.Within = given.Within.Name
	}
	return e
}

// detailOf words an argument, unless it is a text that could hold anything.
func detailOf(a *action.Action, p action.Param, value any) (detail string, kept bool) {
	given, isText := value.(string)
	switch {
	case p.Kind == action.Page, p.Kind == action.URL, slices.Contains([]string{"includeSnapshot", "timeout", "cursor", "waitForStableDom"}, p.Name):
		return "", true
	case p.Kind == action.InputFile, p.Kind == action.OutputFile, p.Kind == action.OutputDir:
		return filepath.Base(given), true
	case p.Kind == action.Script:
		return fmt.Sprintf("%d bytes of JavaScript", len(given)), true
	case p.Enum != nil:
		return given, true
	case value == true:
		return p.Name, true
	case !isText:
		return fmt.Sprint(p.Name, " ", value), true
	case slices.Contains(keptTexts, p.Name), a == action.WaitFor.Action && (p.Name == "text" || p.Name == "url"):
		return p.Name + " “" + given + "”", true
	}
	return "", false
}

// without hides some texts in an error's message.
func without(message string, texts []string) string {
	if message == "" {
		return ""
	}
	var mask secret.Mask
	for _, given := range texts {
		if len(given) > 2 {
			mask.Add("private", strings.TrimSuffix(text.Cut(given, 400), "…"))
		}
	}
	return mask.Hide(message)
}
