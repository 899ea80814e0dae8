package flow

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/emulate"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
)

// spec is a Playwright test that is being written. It is JavaScript that is also TypeScript.
type spec struct {
	Flow
	// base is the origin that addresses are written from.
	base string
	// use has the options of the test's context.
	use map[string]string
	// acted says that a step has given input, after which those options come too late.
	acted bool
	// These say what the test must define first.
	usesFiles, usesText, usesWhole, usesBase, usesArchive bool
	// contexts are the open ones beside the test's own, by their tabs. rules are the mocks in force in all.
	contexts map[int]string
	rules    []any
	pages    map[int]string
	emulated map[int]emulate.Settings
	counters int
}

// Playwright writes the flow as a test. A step with no equivalent makes that fail, and is in the notes.
func (f Flow) Playwright(title string) (source []byte, notes []string) {
	s := &spec{Flow: f, use: map[string]string{}, pages: map[int]string{}, contexts: map[int]string{}, emulated: map[int]emulate.Settings{}}
	for _, step := range f.Steps {
		if step.starts() {
			s.base = cmp.Or(s.base, originOf(step.Args.String("url")))
		}
	}
	s.use["actionTimeout"], s.use["navigationTimeout"] = js(stepMillis), js(stepMillis)
	if s.base != "" {
		s.use["baseURL"] = "process.env.BASE_URL ?? " + js(s.base)
	}
	var body []string
	for i := 0; i < len(f.Steps); i++ {
		step, number := f.Steps[i], i+1
		var dialogs []Step
		for ; i+1 < len(f.Steps) && f.Steps[i+1].is(action.HandleDialog.Action); i++ {
			dialogs = append(dialogs, f.Steps[i+1])
		}
		lines, err := s.step(step, dialogs)
		if err != nil {
			s.note(fmt.Sprintf("Step %d (%s) has no equivalent in Playwright: %v. The test fails there until you write it.", number, step.Action.Name, err))
			lines = []string{"throw new Error(" + js(fmt.Sprintf("Write step %d by hand: %s %s", number, step.Action.Name, text.Marshal(step.Args))) + ");"}
		}
		body = append(body, lines...)
	}
	return s.file(title, body), s.Notes
}

// stepMillis is how long a step may take that sets no limit of its own.
const stepMillis = 30_000

// patience returns the milliseconds that all the steps may take.
func (s *spec) patience() (millis int) {
	for _, step := range s.Steps {
		own, _ := step.Args["timeout"].(float64)
		millis += max(stepMillis, int(own))
	}
	return millis
}

func (s *spec) note(words string) {
	if !slices.Contains(s.Notes, words) {
		s.Notes = append(slices.Clip(s.Notes), words)
	}
}

func (s *spec) file(title string, body []string) []byte {
	var b strings.Builder
	if s.usesArchive {
		b.WriteString("import { readFileSync } from \"node:fs\";\n")
	}
	if s.usesFiles {
		b.WriteString("import path from \"node:path\";\n")
	}
	b.WriteString("import { expect, test } from \"@playwright/test\";\n\n")
	for _, note := range s.Notes {
		b.WriteString("// " + text.Line(note, 1000) + "\n")
	}
	if len(s.use) > 0 {
		b.WriteString("test.use({\n")
		for _, key := range slices.Sorted(maps.Keys(s.use)) {
			fmt.Fprintf(&b, "  %s: %s,\n", key, s.use[key])
		}
		b.WriteString("});\n\n")
	}
	all, fixtures := strings.Join(body, "\n"), "page"
	for _, name := range []string{"context", "browser"} {
		if strings.Contains(all, "await "+name+".") {
			fixtures += ", " + name
		}
	}
	if s.usesText {
		body = append(strings.Split(shownText, "\n"), body...)
	}
	if s.usesWhole {
		body = append(strings.Split(wholeText, "\n"), body...)
	}
	if s.usesArchive {
		body = append(strings.Split(archiveText, "\n"), body...)
	}
	if s.usesBase {
		body = slices.Insert(body, 0, atBase)
	}
	if s.usesBase || s.usesArchive {
		fixtures += ", baseURL"
	}
	fmt.Fprintf(&b, "test(%s, async ({ %s }) => {\n", js(title), fixtures)
	fmt.Fprintf(&b, "  test.setTimeout(%d); // each step has its own limit\n", s.patience())
	for _, name := range s.Variables {
		fmt.Fprintf(&b, "  const %s = process.env.%[1]s ?? \"\";\n  expect(%[1]s.length, \"%[1]s must be set\").toBeGreaterThan(0);\n", name)
	}
	if s.usesFiles {
		b.WriteString("  const here = path.dirname(test.info().file);\n")
	}
	for _, line := range body {
		b.WriteString(strings.TrimRight("  "+line, " ") + "\n")
	}
	return []byte(b.String() + "});\n")
}

// js writes a value as an expression. Text stays text.
func js(value any) string {
	switch value := value.(type) {
	case Variable:
		return value.Name
	case []any:
		items := make([]string, len(value))
		for i, item := range value {
			items[i] = js(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	return text.Marshal(value)
}

// object writes keys and their expressions, leaving out the empty ones. It is "" if none is left.
func object(pairs ...string) string {
	var fields []string
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			fields = append(fields, pair[0]+": "+pair[1])
		}
	}
	if fields == nil {
		return ""
	}
	return "{ " + strings.Join(fields, ", ") + " }"
}

// given writes an argument, or "" if it is absent.
func given(args action.Args, key string) string {
	if !args.Has(key) || args[key] == "" {
		return ""
	}
	return js(args[key])
}

// await writes a statement, leaving out the empty arguments.
func await(callee string, arguments ...string) string {
	return "await " + callee + "(" + strings.Join(slices.DeleteFunc(arguments, func(a string) bool { return a == "" }), ", ") + ");"
}

func (s *spec) path(relative any) string {
	s.usesFiles = true
	return "path.resolve(here, " + js(relative) + ")"
}

// atBase defines the function that puts the test's origin before a pattern.
const atBase = `const atBase = (rest = /$/) => new RegExp("^" + new URL(baseURL ?? "").origin.replace(/[.[\]]/g, "\\$&") + rest.source);`

// pattern writes one for addresses as a regular expression, since Playwright's globs are not ours.
func (s *spec) pattern(given any) string {
	written, ok := given.(string)
	if !ok {
		return "(url) => url.href.includes(" + js(given) + ")"
	}
	source := text.URLPattern(written).String()
	glob, _, isGlob := strings.Cut(source, "$|")
	_, onBase := text.CutOrigin(written, s.base)
	if isGlob && (onBase || strings.Contains(written, "**")) { // otherwise its star may be one in the address, as in fields[*]
		source = glob + "$"
	}
	if onBase {
		s.usesBase = true
		return "atBase(" + regExp(strings.TrimPrefix(strings.TrimPrefix(source, "^"), regexp.QuoteMeta(s.base)), "") + ")"
	}
	return regExp(source, "")
}

func regExp(source, flags string) string {
	if source == "" || strings.ContainsFunc(source, func(r rune) bool { return r < ' ' || r > '~' }) {
		return "new RegExp(" + js(source) + ", " + js(flags) + ")"
	}
	return "/" + strings.NewReplacer("[^/]", "[^/]", "/", `\/`).Replace(strings.TrimPrefix(source, "^.*.*")) + "/" + flags
}

// locator writes one for a target in a page.
func locator(page string, value any) string {
	t := value.(*Target)
	for _, frame := range t.Frames {
		page += ".frameLocator(" + js(frame) + ")"
	}
	return t.below(page, page, t.Recased)
}

func (t *Target) below(root, scope string, recased bool) string {
	if t.Within != nil {
		scope = t.Within.below(root, scope, recased || t.Within.Recased)
	}
	name, exact := js(t.Name), ""
	if t.Exact && recased {
		name = regExp(`^\s*`+strings.Join(strings.Fields(regexp.QuoteMeta(t.Name)), `\s+`)+`\s*$`, "i")
	} else if t.Exact {
		exact = "true"
	}
	arguments := strings.TrimSuffix(name+", "+object("exact", exact), ", ")
	var parts []string
	switch {
	case t.Role != "" && t.Name == "":
		parts = append(parts, ".getByRole("+js(t.Role)+")")
	case snapshot.IsRecord(t.Role) && t.Exact: // which we name by a text in them
		parts = append(parts, ".getByRole("+js(t.Role)+").filter({ has: "+root+".getByText("+arguments+") })")
	case snapshot.IsRecord(t.Role):
		parts = append(parts, ".getByRole("+js(t.Role)+").filter({ hasText: "+name+" })")
	case t.Role != "" && t.Role != "text":
		parts = append(parts, ".getByRole("+js(t.Role)+", "+object("name", name, "exact", exact)+")")
	case t.Name != "":
		switch {
		case t.Kind != "":
			parts = append(parts, ".getByLabel("+arguments+")")
		case t.Role == "text" || t.Unique:
			parts = append(parts, ".getByText("+arguments+")")
		default: // a name with no role may come from any of these
			parts = append(parts, fmt.Sprintf(".getByText(%s).or(%s.getByLabel(%[1]s)).or(%[2]s.getByAltText(%[1]s)).or(%[2]s.getByTitle(%[1]s)).or(%[2]s.getByPlaceholder(%[1]s))", arguments, scope))
		}
	}
	if t.TestID != "" {
		parts = append(parts, ".getByTestId("+js(t.TestID)+")")
	}
	if t.Selector != "" {
		parts = append(parts, ".locator("+js(t.Selector)+")")
	}
	for i, also := range parts[1:] {
		parts[i+1] = ".and(" + root + also + ")"
	}
	if t.Nth != nil && (t.Frames == nil || !t.Unique) { // else it counts through all frames, and is not needed in its own
		parts = append(parts, fmt.Sprintf(".nth(%d)", *t.Nth))
	}
	return scope + strings.Join(parts, "")
}
