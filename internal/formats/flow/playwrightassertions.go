package flow

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
)

// shownText defines the function of that name in a test. Playwright's own matchers miss frames, and either shadow roots or what is hidden.
//
//go:embed showntext.txt
var shownText string

// wholeText defines the function of that name in a test.
const wholeText = `// Matches one of some texts, where that is no part of a longer number.
const wholeText = (texts = [""], uncut = /(?!(?<=\d)[.,'’]?\d|(?<=\d[.,'’]|(?:^|[ (])-|−)\d)/.source) =>
  new RegExp(uncut + "(" + texts.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|") + ")" + uncut);`

func (s *spec) assertions(page, element string, args action.Args) (lines []string) {
	timeout := given(args, "timeout")
	if args["timeout"] == 0.0 { // which is no limit there
		timeout = ""
	}
	options := object("timeout", timeout)
	if given(args, "url") != "" {
		lines = append(lines, await("expect("+page+").toHaveURL", s.pattern(args["url"]), options))
	}
	if args.Has("function") {
		lines = append(lines, await(poll(page+".evaluate("+code(args["function"])+")", options)+".toBeTruthy"))
	}
	if element != "" {
		lines = append(lines, elementAssertions(element, args, options)...)
	}
	return append(lines, s.textAssertions(page, args, options)...)
}

func poll(expression, options string) string {
	return "expect.poll(() => " + expression + strings.TrimSuffix(", "+options, ", ") + ")"
}

func (s *spec) textAssertions(page string, args action.Args, options string) (lines []string) {
	gone, texts, source := tidied(args["textGone"]), tidied(args["text"]), "shownText("+page+")"
	hiddenToo := args["visible"] == false
	s.usesText = s.usesText || gone != nil || texts != nil && !hiddenToo
	for _, words := range gone {
		matcher, argument := s.containing(words)
		lines = append(lines, await(poll(source, options)+".not"+matcher, argument))
	}
	if hiddenToo {
		source = page + `.textContent("body").then((all) => all?.replace(/\s+/g, " "))`
	}
	if texts != nil {
		matcher, argument := s.containing(texts...)
		lines = append(lines, await(poll(source, options)+matcher, argument))
	}
	return lines
}

// edgeDigit matches a text that could be a part of a longer number.
var edgeDigit = regexp.MustCompile(`^[.,]?\d|\d[.,]?$`)

// containing returns the matcher for one of some texts, and its argument. Each is a string, or a variable.
func (s *spec) containing(texts ...any) (matcher, argument string) {
	if words, literal := texts[0].(string); len(texts) == 1 && literal && !edgeDigit.MatchString(words) {
		return ".toContain", js(words)
	}
	s.usesWhole = true
	return ".toMatch", "wholeText(" + js(texts) + ")"
}

// tidied collapses the spaces in a list of texts, as a wait does.
func tidied(list any) (texts []any) {
	given, _ := list.([]any)
	for _, item := range given {
		if words, ok := item.(string); ok {
			item = strings.Join(strings.Fields(words), " ")
		}
		texts = append(texts, item)
	}
	return texts
}

// valueIn returns an expression for what a control e holds, or "" if that is its text.
func valueIn(t *Target) string {
	switch {
	case t.Kind == "select":
		return `e.querySelector("option:checked")?.textContent?.trim()`
	case t.Kind == "toggle":
		return `String(e.matches(":checked, [aria-checked=true]"))`
	case t.isField():
		return `("value" in e && e.value)`
	}
	return ""
}

func (t *Target) isField() bool {
	return slices.Contains([]string{"text", "native", "combobox"}, t.Kind) || t.Kind == "" && t.Role == "textbox"
}

func elementAssertions(element string, args action.Args, options string) (lines []string) {
	t, state := args["target"].(*Target), args.String("state")
	visible, expect := element+".filter({ visible: true })", "expect("+element+")"
	if t.Role != "" && t.Role != "text" || t.Unique { // a role finds only what shows
		visible = element
	}
	switch matcher := map[string]string{"enabled": ".toBeEnabled", "disabled": ".toBeDisabled", "checked": ".toBeChecked", "unchecked": ".not.toBeChecked"}[state]; {
	case args.Has("count"):
		filter := map[string]string{"enabled": ":enabled", "disabled": ":disabled", "checked": ":checked", "unchecked": ":not(:checked)"}[state]
		if filter != "" {
			visible += ".and(" + strings.Split(element, ".")[0] + ".locator(" + js(filter) + "))"
		}
		if held := valueIn(t); args.Has("value") && held != "" {
			counted := fmt.Sprintf("%s.evaluateAll((all, value) => all.filter((e) => %s === value).length, %s)", visible, held, js(args["value"]))
			return []string{await(poll(counted, options)+".toBe", js(args["count"]))}
		} else if args.Has("value") {
			visible += ".filter({ hasText: " + js(args["value"]) + " })"
		}
		return []string{await("expect("+visible+").toHaveCount", js(args["count"]), options)}
	case state == "hidden":
		return []string{await("expect("+visible+").toHaveCount", "0", options)}
	case matcher != "":
		lines = append(lines, await(expect+matcher, options))
	case args.Has("value"):
	case t.Unique || t.Nth != nil:
		lines = append(lines, await(expect+".toBeVisible", options))
	default:
		lines = append(lines, await("expect("+visible+".first()).toBeVisible", options))
	}
	switch value := js(args["value"]); {
	case !args.Has("value"):
	case t.Kind == "select":
		lines = append(lines, await("expect("+element+`.locator("option:checked")).toHaveText`, value, options))
	case t.Kind == "toggle":
		lines = append(lines, await(expect+".toBeChecked", object("checked", fmt.Sprint(args["value"] == "true"))))
	case t.isField():
		lines = append(lines, await(expect+".toHaveValue", value, options))
	default:
		lines = append(lines, await(expect+".toHaveText", value, options))
	}
	return lines
}
