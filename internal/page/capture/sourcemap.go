package capture

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/debugger"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/sourcemap"
)

// maxMapped bounds the text of the scripts and maps that a tab keeps for its next question.
const maxMapped = 32 << 20

// script is one that a stack has named.
type script struct {
	url string
	// line and column are where it starts in its document, from 0.
	line, column int
	// sourceMap and lines are nil if it has no map.
	sourceMap *sourcemap.Map
	lines     []string
}

type scriptKey struct {
	process cdp.Process
	id      protocol.ScriptID
}

// scripts are those of the present page that have been asked about.
type scripts struct {
	known map[scriptKey]*script
	size  int
}

// A Loader fetches a source map for a process.
type Loader func(ctx context.Context, p cdp.Process, url string) ([]byte, error)

// MapStacks replaces each of one process's stacks with one in the original sources.
func (l *Log) MapStacks(ctx context.Context, p cdp.Process, stacks []*Stack, load Loader) {
	found := l.scriptsOf(ctx, p, stacks, load)
	for _, stack := range stacks {
		*stack = stack.mapped(found)
	}
}

// Search returns the place in the sources of the only match of a pattern in a frame's script, which has no Origin if
// there is none. It reports whether the script has a source map.
func (l *Log) Search(ctx context.Context, p cdp.Process, in Frame, pattern *regexp.Regexp, load Loader) (_ Frame, mapped bool) {
	s := l.scriptsOf(ctx, p, []*Stack{{in}}, load)[in.Script]
	if s == nil || s.sourceMap == nil {
		return in, false
	}
	all := strings.Join(s.lines, "\n")
	matches := pattern.FindAllStringIndex(all, 2)
	if len(matches) != 1 {
		return in, true
	}
	before := all[:matches[0][0]]
	in.Line, in.Column = s.line+strings.Count(before, "\n")+1, width(before[strings.LastIndexByte(before, '\n')+1:])+1
	return s.original(in), true
}

func (l *Log) scriptsOf(ctx context.Context, p cdp.Process, stacks []*Stack, load Loader) map[protocol.ScriptID]*script {
	found, wanted := map[protocol.ScriptID]*script{}, map[protocol.ScriptID]bool{}
	l.mu.Lock()
	if l.scripts == nil || l.scripts.size > maxMapped {
		l.scripts = &scripts{known: map[scriptKey]*script{}}
	}
	kept := l.scripts // which a navigation may drop meanwhile
	l.mu.Unlock()
	for _, stack := range stacks {
		for _, f := range *stack {
			if found[f.Script] = kept.known[scriptKey{p, f.Script}]; found[f.Script] == nil && f.Script != "" {
				wanted[f.Script] = true
			}
		}
	}
	if len(wanted) == 0 {
		return found
	}
	for _, parsed := range l.listScripts(ctx, p, wanted) {
		s := &script{url: parsed.URL}
		if found[parsed.ScriptID] = s; !parsed.HasSourceURL {
			s.line, s.column = int(parsed.StartLine), int(parsed.StartColumn)
		}
		var err error
		if parsed.SourceMapURL != "" {
			s.sourceMap, err = sourcemap.Load(parsed.URL, parsed.SourceMapURL, func(address string) ([]byte, error) { return load(ctx, p, address) })
		}
		if s.sourceMap != nil {
			s.lines = strings.Split(parsed.source, "\n")
			kept.size += s.sourceMap.Size + len(parsed.source)
		}
		if err == nil && ctx.Err() == nil {
			kept.known[scriptKey{p, parsed.ScriptID}] = s
		}
	}
	return found
}

type parsedScript struct {
	*debugger.EventScriptParsed
	source string
}

// listScripts returns the wanted scripts, with the text of those that name a source map. The debugger, which
// slows a page, is on only for this moment.
func (l *Log) listScripts(ctx context.Context, p cdp.Process, wanted map[protocol.ScriptID]bool) (found []parsedScript) {
	listen := func(f func(cdp.Process, *debugger.EventScriptParsed)) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.onScript = f
	}
	listen(func(from cdp.Process, e *debugger.EventScriptParsed) {
		if from == p && wanted[e.ScriptID] {
			found = append(found, parsedScript{EventScriptParsed: e})
		}
	})
	cdp.Post(p, debugger.Enable, debugger.EnableParams{})
	_, _ = cdp.Call(ctx, p, debugger.SetSkipAllPauses, debugger.SetSkipAllPausesParams{Skip: true})
	listen(nil)
	for i := range found {
		if found[i].SourceMapURL != "" {
			r, _ := cdp.Call(ctx, p, debugger.GetScriptSource, debugger.GetScriptSourceParams{ScriptID: found[i].ScriptID})
			found[i].source = r.ScriptSource
		}
	}
	cdp.Post(p, debugger.Disable, protocol.Empty{})
	p.Send(asyncStacks) // which went off with it
	return found
}

// mapped returns the stack in the original sources, without the calls inside libraries
// unless it has no others.
func (s Stack) mapped(scripts map[protocol.ScriptID]*script) Stack {
	s = slices.Clone(s)
	for i, f := range s {
		// Another process's scripts, before a navigation, had the same IDs.
		if script := scripts[f.Script]; script != nil && strings.HasPrefix(script.url, strings.TrimSuffix(f.URL, "…")) {
			s[i] = script.original(f)
		}
	}
	if own := slices.DeleteFunc(slices.Clone(s), Frame.InLibrary); len(own) > 0 {
		return own
	}
	return s
}

func (s *script) original(f Frame) Frame {
	line, column := f.Line-s.line, f.Column-1
	if line == 1 {
		column -= s.column
	}
	place, ok := s.sourceMap.Find(line, column)
	if !ok {
		f.URL = text.Cut(s.url, maxScriptURL)
		return f
	}
	f.URL, f.Line, f.Column, f.Origin = text.Cut(place.File, maxScriptURL), place.Line, place.Column+1, &place
	f.Function = cmp.Or(s.originalName(f.Function, line, column), f.Function)
	return f
}

// originalName returns what a function was called before it was minified, or "". A map
// names only tokens, so it asks about the nearest declaration before a place in the function.
func (s *script) originalName(function string, line, column int) string {
	if function == "" || line > len(s.lines) {
		return ""
	}
	name := regexp.QuoteMeta(function)
	declaration := regexp.MustCompile(`function[\s*]+(` + name + `)\s*\(|(?:^|[^\w$.])(` + name + `)\s*(?:=\s*(?:async|function|\(|[\w$]+\s*=>)|\([^()]*\)\s*\{)`)
	before, _ := splitAt(s.lines[line-1], column)
	matches := declaration.FindAllStringSubmatchIndex(before, -1)
	if matches == nil {
		return ""
	}
	last := matches[len(matches)-1]
	place, ok := s.sourceMap.Find(line, width(before[:max(last[2], last[4])]))
	if !ok || place.Name != "" {
		return place.Name
	}
	_, after := splitAt(place.Text(), place.Column) // some maps list no names
	return identifier.FindStringSubmatch(after)[1]
}

// width counts as JavaScript does.
func width(s string) int { return len(utf16.Encode([]rune(s))) }

var identifier = regexp.MustCompile(`^(?:(?:export|default|async|function|const|let|var)\b[\s*]*)*([\pL\d_$]*)`)

// splitAt cuts a line at a column, which counts as JavaScript does.
func splitAt(line string, column int) (before, after string) {
	units := utf16.Encode([]rune(line))
	column = max(0, min(column, len(units)))
	return string(utf16.Decode(units[:column])), string(utf16.Decode(units[column:]))
}
