package capture

import (
	"context"
	"encoding/base64"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/debugger"
	"github.com/go-sourcemap/sourcemap"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
)

// script is one that has a source map.
type script struct {
	url string
	// line and column are where it starts in its document, from 0.
	line, column int
	consumer     *sourcemap.Consumer
	lines        []string
}

// mapStacks replaces each of one process's stacks with one in the original sources.
func (l *Log) mapStacks(ctx context.Context, p cdp.Process, stacks []*Stack, how Inspection) {
	wanted := map[protocol.ScriptID]bool{}
	for _, stack := range stacks {
		for _, f := range *stack {
			wanted[f.script] = true
		}
	}
	if len(wanted) == 0 {
		return
	}
	scripts := map[protocol.ScriptID]*script{}
	for _, parsed := range l.listScripts(ctx, p, wanted) {
		s := &script{url: parsed.URL}
		if !parsed.HasSourceURL {
			s.line, s.column = int(parsed.StartLine), int(parsed.StartColumn)
		}
		if s.consumer = loadMap(ctx, p, parsed.SourceMapURL, parsed.URL, how); s.consumer != nil {
			s.lines, scripts[parsed.ScriptID] = strings.Split(parsed.source, "\n"), s
		}
	}
	for _, stack := range stacks {
		*stack = stack.mapped(scripts)
	}
}

type parsedScript struct {
	*debugger.EventScriptParsed
	source string
}

// listScripts returns the wanted scripts that name a source map. The debugger, which
// slows a page, is on only for this moment.
func (l *Log) listScripts(ctx context.Context, p cdp.Process, wanted map[protocol.ScriptID]bool) (found []parsedScript) {
	listen := func(f func(cdp.Process, *debugger.EventScriptParsed)) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.onScript = f
	}
	listen(func(from cdp.Process, e *debugger.EventScriptParsed) {
		if from == p && wanted[e.ScriptID] && e.SourceMapURL != "" {
			found = append(found, parsedScript{EventScriptParsed: e})
		}
	})
	cdp.Post(p, debugger.Enable, debugger.EnableParams{})
	_, _ = cdp.Call(ctx, p, debugger.SetSkipAllPauses, debugger.SetSkipAllPausesParams{Skip: true})
	listen(nil)
	for i := range found {
		r, _ := cdp.Call(ctx, p, debugger.GetScriptSource, debugger.GetScriptSourceParams{ScriptID: found[i].ScriptID})
		found[i].source = r.ScriptSource
	}
	cdp.Post(p, debugger.Disable, protocol.Empty{})
	p.Send(asyncStacks) // which went off with it
	return found
}

func loadMap(ctx context.Context, p cdp.Process, address, scriptURL string, how Inspection) *sourcemap.Consumer {
	var data []byte
	var err error
	if strings.HasPrefix(address, "data:") {
		data, err = decodeDataURL(address)
		address = scriptURL
	} else {
		base, _ := url.Parse(scriptURL)
		if ref, err := url.Parse(address); err == nil && base != nil {
			address = base.ResolveReference(ref).String()
		}
		data, err = how.Load(ctx, p, address)
	}
	if err != nil {
		return nil
	}
	return parseMap(address, data)
}

func parseMap(address string, data []byte) (consumer *sourcemap.Consumer) {
	defer func() { _ = recover() }() // the library trusts a map's shape, which a page chooses
	consumer, _ = sourcemap.Parse(address, data)
	return consumer
}

func decodeDataURL(address string) ([]byte, error) {
	kind, content, _ := strings.Cut(address, ",")
	if strings.HasSuffix(kind, ";base64") {
		return base64.StdEncoding.DecodeString(content)
	}
	content, err := url.PathUnescape(content)
	return []byte(content), err
}

// mapped returns the stack in the original sources, without the calls inside libraries
// unless it has no others.
func (s Stack) mapped(scripts map[protocol.ScriptID]*script) Stack {
	s = slices.Clone(s)
	for i, f := range s {
		// Another process's scripts, before a navigation, had the same IDs.
		if script := scripts[f.script]; script != nil && strings.HasPrefix(script.url, strings.TrimSuffix(f.URL, "…")) {
			s[i] = script.original(f)
		}
	}
	inLibrary := func(f Frame) bool { return strings.Contains("/"+f.URL, "/node_modules/") }
	if own := slices.DeleteFunc(slices.Clone(s), inLibrary); len(own) > 0 {
		return own
	}
	return s
}

func (s *script) original(f Frame) (mapped Frame) {
	mapped = f
	defer func() { _ = recover() }() // as in parseMap
	line, column := f.Line-s.line, f.Column-1
	if line == 1 {
		column -= s.column
	}
	source, _, originalLine, originalColumn, ok := s.consumer.Source(line, column)
	if !ok || source == "" {
		return f
	}
	if u, err := url.Parse(source); err == nil && u.Path != "" {
		if source = path.Clean(u.Path); u.Scheme != "file" {
			source = strings.TrimPrefix(source, "/")
		}
	}
	mapped.URL, mapped.Line, mapped.Column = source, originalLine, originalColumn+1
	if name := s.originalName(f.Function, line, column); name != "" {
		mapped.Function = name
	}
	return mapped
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
	source, original, line, column, _ := s.consumer.Source(line, len(utf16.Encode([]rune(before[:max(last[2], last[4])]))))
	if lines := strings.Split(s.consumer.SourceContent(source), "\n"); original == "" && line <= len(lines) { // some maps list no names
		_, after := splitAt(lines[line-1], column)
		original = identifier.FindStringSubmatch(after)[1]
	}
	return original
}

var identifier = regexp.MustCompile(`^(?:(?:export|default|async|function|const|let|var)\b[\s*]*)*([\pL\d_$]*)`)

// splitAt cuts a line at a column, which counts as JavaScript does.
func splitAt(line string, column int) (before, after string) {
	units := utf16.Encode([]rune(line))
	column = min(column, len(units))
	return string(utf16.Decode(units[:column])), string(utf16.Decode(units[column:]))
}
