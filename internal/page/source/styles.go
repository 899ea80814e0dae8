package source

import (
	"cmp"
	"context"
	"net/url"
	"path"
	"regexp"
	"slices"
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
	return s.search(b.selector.Text, b.won[0])
}

// maxImports bounds the files that are looked through for one rule.
const maxImports = 20

var importRule = regexp.MustCompile(`@(?:import|use)\s+(?:url\()?["']([^"']+)`)

// search looks for a rule in the sheet's file, and in those that a bundler has put into it.
func (s *sheet) search(selector string, p *property) Place {
	var found []Place
	files := []string{s.file}
	for i := 0; i < min(len(files), maxImports); i++ {
		file, content := s.open(files[i])
		if lines := linesOfRule(content, selector, p.Name+": "+p.Value); lines != nil {
			found = append(found, Place{File: file, Lines: lines})
		}
		for _, imported := range importRule.FindAllStringSubmatch(content, maxImports) {
			if next := path.Join(path.Dir(file), imported[1]); !slices.Contains(files, next) {
				files = append(files, next)
			}
		}
	}
	switch {
	case len(found) == 1:
		return found[0]
	case len(files) == 1: // its value may be computed, as by Sass
		return Place{File: s.file, Lines: linesOfRule(s.content, selector, p.Name+":")}
	}
	return Place{File: s.file, Imports: true}
}

var (
	// scope is what Vue and Svelte add to a selector, and moduleClass what a CSS module makes of a class.
	scope       = regexp.MustCompile(`\[data-v-\w+\]|:where\(\.s(velte)?-[\w-]+\)|\.svelte-\w+`)
	moduleClass = regexp.MustCompile(`\._([\w-]+)_\w{5}_\d+\b`)
)

// linesOfRule returns the lines of a file at which a selector starts a rule with a declaration, or the start of one.
func linesOfRule(content, selector, declaration string) (lines []int) {
	selector = moduleClass.ReplaceAllString(scope.ReplaceAllString(selector, ""), ".$1")
	spaced := func(css string) string { return strings.Join(strings.Fields(regexp.QuoteMeta(css)), `\s*`) }
	rule, err := regexp.Compile(`(?:^|[{};,/]|<style[^>]*>)\s*(` + spaced(selector) + `)\s*(?:,[^{}]*)?\{(?:[^{}]*[\s;])?` + spaced(declaration))
	if err != nil {
		return nil
	}
	for _, match := range rule.FindAllStringSubmatchIndex(content, -1) {
		lines = append(lines, lineAt(content, match[2]))
	}
	return lines
}
