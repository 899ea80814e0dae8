package source

import (
	"cmp"
	"context"
	"net/url"
	"path"
	"regexp"
	"strings"
	"sync"
	"unicode/utf16"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/css"
	"github.com/chromedp/cdproto/dom"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/sourcemap"
)

// maxRules bounds those that are told of one element.
const maxRules = 12

// Rule is the part of a CSS rule that is in force for an element.
type Rule struct {
	// Selector is "" for a style attribute.
	Selector string
	// Media is the query that it is under, if any.
	Media        string
	Declarations []string
	Inherited    bool
	// Place is unknown for one that a script has made.
	Place Place
}

// Styles returns the rules that have won something for an element, the strongest first, and counts any more.
func (f Finder) Styles(ctx context.Context, p *page.Page, e page.Element) (rules []Rule, more int, err error) {
	process, headers := e.Doc.Process, new(sync.Map)
	defer p.Listen(func(event cdp.Event) {
		cdp.On(event, css.StyleSheetAdded, func(added *css.EventStyleSheetAdded) { headers.Store(added.Header.StyleSheetID, added.Header) })
	})()
	cdp.Post(process, dom.GetDocument, dom.GetDocumentParams{Depth: new(int64(0))}) // which turns its domain on
	defer cdp.Post(process, dom.Disable, protocol.Empty{})
	enabled := cdp.Send(process, css.Enable, protocol.Empty{})
	defer cdp.Post(process, css.Disable, protocol.Empty{})
	nodes, err := cdp.Call(ctx, process, dom.PushNodesByBackendIDsToFrontend, dom.PushNodesByBackendIDsToFrontendParams{
		BackendNodeIDs: []protocol.BackendNodeID{protocol.BackendNodeID(e.Ref.Node)},
	})
	if err = cmp.Or(err, enabled.Wait(ctx)); err != nil {
		return nil, 0, err
	}
	matched, err := cdp.Call(ctx, process, matchedStyles, css.GetMatchedStylesForNodeParams{NodeID: nodes.NodeIDs[0]})
	winners, sheets := cascade(matched), map[*css.StyleSheetHeader]*sheet{}
	for _, b := range winners[:min(len(winners), maxRules)] {
		r := b.words()
		if stored, ok := headers.Load(b.style.Sheet); ok && b.rule != nil && b.selector.Range != nil {
			header := stored.(*css.StyleSheetHeader)
			if sheets[header] == nil {
				sheets[header] = f.openSheet(ctx, e.Doc, header)
			}
			r.Place = sheets[header].place(b)
		}
		rules = append(rules, r)
	}
	return rules, len(winners) - len(rules), err
}

func (b *block) words() Rule {
	r := Rule{Inherited: b.inherited}
	if b.rule != nil {
		r.Selector = b.selector.Text
		if len(b.rule.Media) > 0 {
			r.Media = b.rule.Media[0].Text
		}
	}
	for _, p := range b.won {
		r.Declarations = append(r.Declarations, p.Name+": "+p.Value)
	}
	return r
}

// sheet is a style sheet, with whatever tells where it came from.
type sheet struct {
	Finder
	header    *css.StyleSheetHeader
	sourceMap *sourcemap.Map
	// file is the one that Vite has named, or else the project's at its address. content is "" if that cannot be read.
	file, content string
}

func (f Finder) openSheet(ctx context.Context, d page.Document, header *css.StyleSheetHeader) *sheet {
	s := &sheet{Finder: f, header: header}
	if header.OwnerNode != 0 {
		s.file, _ = devIDOf(d.Element(int(header.OwnerNode), "")).Run(ctx)
	}
	if header.SourceMapURL != "" {
		s.sourceMap, _ = sourcemap.Load(cmp.Or(s.file, header.SourceURL), header.SourceMapURL, func(address string) ([]byte, error) {
			return f.Load(ctx, d.Process, address)
		})
	}
	if s.file != "" {
		s.file, s.content = f.open(s.file)
	} else if u, err := url.Parse(header.SourceURL); err == nil && path.Ext(u.Path) == ".css" {
		if file, content := f.open(u.Path); content != "" && len(utf16.Encode([]rune(content))) == int(header.Length) {
			s.file, s.content = file, content
		}
	}
	return s
}

func (s *sheet) place(b *block) Place {
	at := b.selector.Range
	if p, ok := s.sourceMap.Find(int(at.StartLine)+1, int(at.StartColumn)); ok {
		file, _ := s.open(p.File)
		return Place{File: file, Lines: []int{p.Line}}
	}
	switch line := int(at.StartLine) + 1; {
	case s.file == "" && (s.header.IsConstructed || s.header.IsMutable || s.header.IsInline && s.header.StartLine+s.header.StartColumn == 0):
		return Place{}
	case s.file == "":
		return served(s.header.SourceURL, int(s.header.StartLine)+line)
	case len(utf16.Encode([]rune(s.content))) == int(s.header.Length): // the file, as it stands
		return Place{File: s.file, Lines: []int{line}}
	}
	return Place{File: s.file, Lines: linesOfRule(s.content, b.selector.Text, b.won[0].Name)}
}

var (
	// scope is what Vue and Svelte add to a selector, and moduleClass what a CSS module makes of a class.
	scope       = regexp.MustCompile(`\[data-v-\w+\]|:where\(\.s(velte)?-[\w-]+\)|\.svelte-\w+`)
	moduleClass = regexp.MustCompile(`\._([\w-]+)_\w{5}_\d+\b`)
)

// linesOfRule returns the lines of a file at which a selector starts a rule that has a property.
func linesOfRule(content, selector, property string) (lines []int) {
	selector = moduleClass.ReplaceAllString(scope.ReplaceAllString(selector, ""), ".$1")
	spaced := strings.Join(strings.Fields(regexp.QuoteMeta(selector)), `\s*`)
	rule, err := regexp.Compile(`(?:^|[{};,/]|<style[^>]*>)\s*(` + spaced + `)\s*(?:,[^{}]*)?\{(?:[^{}]*[\s;])?` + regexp.QuoteMeta(property) + `\s*:`)
	if err != nil {
		return nil
	}
	for _, match := range rule.FindAllStringSubmatchIndex(content, -1) {
		lines = append(lines, lineAt(content, match[2]))
	}
	return lines
}
