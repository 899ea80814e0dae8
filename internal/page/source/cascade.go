package source

import (
	"math"
	"regexp"
	"slices"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/css"
)

// level has the styles that match one element. It is the protocol's, whose own type takes a missing parsedOk for false.
type level struct {
	Inline  *style `json:"inlineStyle"`
	Matches []struct {
		Rule      *rule `json:"rule"`
		Selectors []int `json:"matchingSelectors"`
	} `json:"matchedCSSRules"`
	// Inherited are those of the elements around it, the nearest first.
	Inherited []level `json:"inherited"`
}

type rule struct {
	css.Rule
	Style *style `json:"style"`
}

type style struct {
	Sheet      protocol.StyleSheetID `json:"styleSheetId"`
	Properties []*property           `json:"cssProperties"`
}

type property struct {
	css.Property
	Parsed *bool `json:"parsedOk"`
}

var matchedStyles = protocol.Command[css.GetMatchedStylesForNodeParams, level]{Method: css.GetMatchedStylesForNode.Method}

// block is a rule's declarations, or those of an element's style attribute.
type block struct {
	rule      *rule // nil for the attribute
	style     *style
	selector  *css.Value
	inherited bool
	// won are the declarations of which some part is in force.
	won []*property
}

// inherits matches the properties that an element takes from those around it, and that show.
var inherits = regexp.MustCompile(`^(color$|font-|line-height|letter-spacing|text-(align|indent|transform|wrap)|white-space|word-|overflow-wrap|visibility|direction)`)

// cascade returns the author's blocks that have won something, the strongest first.
func cascade(own level) (winners []*block) {
	decided := map[string]int{}
	for depth, level := range append([]level{own}, own.Inherited...) {
		blocks := blocksOf(level, depth > 0)
		for _, b := range byImportance(blocks) {
			b.claim(true, depth, decided)
		}
		for _, b := range blocks {
			b.claim(false, depth, decided)
		}
		for _, b := range blocks {
			if b.won != nil && (b.rule == nil || b.rule.Origin != css.StyleSheetOriginUserAgent) {
				winners = append(winners, b)
			}
		}
	}
	return winners
}

// blocksOf puts the strongest first. Chromium lists the rules from the weakest.
func blocksOf(level level, inherited bool) (blocks []*block) {
	if level.Inline != nil {
		blocks = append(blocks, &block{style: level.Inline, inherited: inherited})
	}
	for _, match := range slices.Backward(level.Matches) {
		selectors := match.Rule.SelectorList.Selectors
		if len(match.Selectors) > 0 && match.Selectors[0] < len(selectors) && len(match.Rule.StartingStyles) == 0 {
			blocks = append(blocks, &block{rule: match.Rule, style: match.Rule.Style, selector: selectors[match.Selectors[0]], inherited: inherited})
		}
	}
	return blocks
}

// byImportance turns the order of the layers round, as !important does.
func byImportance(blocks []*block) (ordered []*block) {
	layerOf := func(b *block) (name string) {
		for _, layer := range b.rule.Layers {
			name += "." + layer.Text
		}
		return name
	}
	var first, at int
	for i, b := range blocks {
		if b.rule == nil {
			first, at = 1, 1
			ordered = append(ordered, b)
			continue
		}
		if i > first && layerOf(b) != layerOf(blocks[i-1]) {
			at = first
		}
		ordered, at = slices.Insert(ordered, at, b), at+1
	}
	return ordered
}

// claim takes what is not decided yet, for its declarations of one importance. decided has, for each property, the depth
// from which it is open again: an element further out gives it if the value is inherit.
func (b *block) claim(important bool, depth int, decided map[string]int) {
	written := slices.ContainsFunc(b.style.Properties, func(p *property) bool { return p.Range != nil })
	for _, p := range slices.Backward(b.style.Properties) {
		if p.Important != important || written && (p.Range == nil || p.Disabled || p.Parsed != nil && !*p.Parsed) {
			continue
		}
		parts, wins := p.LonghandProperties, false
		if parts == nil {
			parts = []*css.Property{&p.Property}
		}
		for _, part := range parts {
			switch inherited := inherits.MatchString(part.Name); {
			case decided[part.Name] > depth || b.inherited && !inherited:
			case inherited && p.Value == "inherit":
				decided[part.Name] = depth + 1
			default:
				decided[part.Name], wins = math.MaxInt, true
			}
		}
		if wins {
			b.won = slices.Insert(b.won, 0, p)
		}
	}
}
