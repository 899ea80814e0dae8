package secret

import (
	"encoding/json"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

// maxName is longer than the keys under which libraries store their tokens.
const maxName = 160

// maxSearched is the longest value that is searched again for fields inside it, so that the time stays linear.
const maxSearched = 1000

// field is a credential that stands under its name in a text.
type field struct {
	start, end int
	// value is as a program would read it, with no escapes.
	value string
	kind  kind
	// number says that it stands in JSON with no quotes.
	number bool
	// origin is that of the address that it is in, if any.
	origin string
}

// scanner finds fields in addresses, forms, JSON, HTML, XML and lists of headers. It needs no whole document, since
// they come inside one another, and cut short.
type scanner struct {
	text string
	way  way
	// named is what the present object or tag calls its "value", and unnamed is where that is, if it came first.
	named   kind
	unnamed [2]int
	// within says that the object stands under a token's name.
	within bool
	// origin is that of the last address, which ends at originEnd.
	origin    string
	originEnd int
	found     []field
	// kinds has those of the first names, which mostly come again.
	kinds map[string]kind
	// done is how far the text has been dealt with.
	done int
}

// way says what kind of text is searched.
type way int

const (
	// received is any text, whose words may be the app's own.
	received way = iota
	sent
	// markup has code in it, which only a change inside a string or a link leaves whole.
	markup
)

func fieldsIn(text string, way way) []field {
	s := scanner{text: text, way: way, kinds: map[string]kind{}}
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == ':' && strings.HasPrefix(text[i:], "://"):
			s.address(i)
		case c == ':':
			s.member(i)
		case c == ' ' && way != markup:
			s.logged(i)
		case c == ',' && way != markup:
			s.entry(i)
		case c == '=':
			s.parameter(i, i+1)
		case c == '%' && i+3 <= len(text) && strings.EqualFold(text[i:i+3], "%3D"):
			s.parameter(i, i+3)
		case c == '>':
			s.named, s.unnamed = plain, [2]int{}
			s.element(i)
		case c == '}':
			s.named, s.unnamed, s.within = plain, [2]int{}, false
		}
		i = max(i, s.done-1)
	}
	return s.found
}

// add takes the text between two places, if it is a credential of that kind. A header's scheme is left out.
func (s *scanner) add(k kind, start, end int, decode func(string) string) bool {
	return s.addAs(s.way, k, start, end, decode)
}

// addAs is add for a value whose place says more than the kind of text does.
func (s *scanner) addAs(way way, k kind, start, end int, decode func(string) string) bool {
	holds := k.holds(decode(s.text[start:end]), way == sent)
	if n := len(scheme.FindString(s.text[start:end])); n > 0 && k != plain && k != password {
		start, holds = start+n, start+n < end
	}
	if holds || end-start > maxSearched && !strings.HasPrefix(s.text[start:], `{\`) {
		s.done = end
	}
	if holds {
		f := field{start: start, end: end, value: decode(s.text[start:end]), kind: k}
		if start < s.originEnd {
			f.origin = s.origin
		}
		s.found = append(s.found, f)
	}
	return holds
}

// until returns the place of the first of some characters, or the end.
func (s *scanner) until(from int, characters string) int {
	if n := strings.IndexAny(s.text[from:], characters); n >= 0 {
		return from + n
	}
	return len(s.text)
}

func (s *scanner) skipSpace(from int) int {
	return len(s.text) - len(strings.TrimLeft(s.text[from:], " \t\r\n"))
}

// before returns the run of letters, digits and some other characters that ends at a place.
func (s *scanner) before(end int, others string) string {
	start := end
	for ; start > 0 && end-start < maxName; start-- {
		c := s.text[start-1]
		if (c|0x20 < 'a' || c|0x20 > 'z') && (c < '0' || c > '9') && strings.IndexByte(others, c) < 0 {
			break
		}
	}
	return s.text[start:end]
}

// key returns the name that ends at a place, and where it starts with its quotes.
func (s *scanner) key(end int) (name string, start int, quoted bool) {
	head := strings.TrimRight(s.text[:end], " ")
	if !strings.HasSuffix(head, `"`) && !strings.HasSuffix(head, "'") {
		name = s.before(len(head), "_-")
		return name, len(head) - len(name), false
	}
	head = strings.TrimRight(head[:len(head)-1], `\`)
	name = s.before(len(head), "_-.:@$/[] ")
	return name, len(strings.TrimRight(s.text[:len(head)-len(name)], `"'\`)), true
}

// quoted returns what is inside the string that opens at a place, and where that ends with its quote. In JSON that
// is itself in a string, backslashes come before the quotes.
func (s *scanner) quoted(at int) (start, end, after int, ok bool) {
	depth := len(s.text[at:]) - len(strings.TrimLeft(s.text[at:], `\`))
	if start = at + depth + 1; start > len(s.text) || s.text[start-1] != '"' && s.text[start-1] != '\'' {
		return 0, 0, 0, false
	}
	for end = start; ; end++ {
		end = s.until(end, s.text[start-1:start]+"\n")
		slashes := end - start - len(strings.TrimRight(s.text[start:end], `\`))
		if end == len(s.text) || s.text[end] == '\n' {
			return start, end, end, true
		} else if slashes%(2*depth+2) == depth {
			return start, end - depth, end + 1, true
		}
	}
}

func (s *scanner) kindOf(name string) kind {
	k, known := s.kinds[name]
	if !known {
		if k = kindOf(name); len(s.kinds) < maxSearched {
			s.kinds[name] = k
		}
	}
	return k
}

// kindFor also knows the "value" that follows a "name".
func (s *scanner) kindFor(name string) kind {
	if isValue(name) {
		return s.named
	}
	return s.kindOf(name)
}

// string takes a quoted value, or notes it as the name of the next. It returns where that ends.
func (s *scanner) string(name string, k kind, at int) (after int, ok bool) {
	names := strings.EqualFold(name, "name") || strings.EqualFold(name, "key")
	if k == plain && !names && !isValue(name) && !s.within {
		return 0, false
	}
	start, end, after, ok := s.quoted(at)
	switch {
	case !ok:
	case names:
		s.named = s.kindOf(s.text[start:min(end, start+maxName)])
		if s.named > likely && s.unnamed[0] >= s.done && s.unnamed[1] > 0 {
			s.add(s.named, s.unnamed[0], s.unnamed[1], unescape)
		}
	case k > likely:
		s.add(k, start, end, unescape)
	case s.within && !strings.HasSuffix(strings.ToLower(name), "id"):
		s.add(likely, start, end, unescape)
	case isValue(name):
		s.unnamed = [2]int{start, end}
	}
	return after, ok
}

func isValue(name string) bool { return strings.EqualFold(name, "value") || name == "content" }

var loggedValue = regexp.MustCompile(`^(?:=>? )?["']?([\w.~+/=-]{16,})`)

// logged is for a name and then a value that looks random, with a space between: token: abc, or KEY = "abc".
func (s *scanner) logged(space int) {
	name, _, _ := s.key(len(strings.TrimSuffix(s.text[:space], ":")))
	if k := s.kindOf(name); k >= token {
		if at := loggedValue.FindStringSubmatchIndex(s.text[space+1:]); at != nil && random(s.text[space+1:][at[2]:at[3]]) {
			s.add(k, space+1+at[2], space+1+at[3], unescape)
		}
	}
}

var number = regexp.MustCompile(`^\d{3,}\b`)

// member is for "name": "value", a list of such values, and a header's line.
func (s *scanner) member(colon int) {
	name, _, quoted := s.key(colon)
	if s.way == markup && !quoted {
		return
	}
	k, at := s.kindFor(name), s.skipSpace(colon+1)
	if _, ok := s.string(name, k, at); ok || k <= likely {
		return
	}
	switch rest := s.text[at:]; {
	case strings.HasPrefix(rest, "["):
		for ok := true; ok && at < len(s.text) && strings.IndexByte("[,", s.text[at]) >= 0; at = s.skipSpace(at) {
			at, ok = s.string(name, k, s.skipSpace(at+1))
		}
	case strings.HasPrefix(rest, "{"):
		s.within = k == token
	case quoted && k == password && s.way == sent:
		if s.add(k, at, at+len(number.FindString(rest)), unescape) {
			s.found[len(s.found)-1].number = true
		}
	case !quoted && (strings.Contains(name, "-") || strings.EqualFold(name, "authorization")):
		line := rest[:s.until(at, "\r\n\"\\")-at]
		way := s.way
		if at == colon+1 { // as no sentence is written
			way = sent
		} else if value := line[len(scheme.FindString(line)):]; strings.Contains(value, " ") && !strings.ContainsAny(value, "0123456789") {
			k = plain
		}
		s.addAs(way, k, at, at+len(line), unescape)
	}
}

// entry is for ["name", "value"], as a map's entries are written.
func (s *scanner) entry(comma int) {
	name, start, quoted := s.key(comma)
	if !quoted || !strings.HasSuffix(s.text[:start], "[") || s.kindOf(name) <= likely {
		return
	}
	if from, to, after, ok := s.quoted(s.skipSpace(comma + 1)); ok && strings.HasPrefix(s.text[after:], "]") && kindOf(s.text[from:to]) == plain {
		s.add(kindOf(name), from, to, unescape)
	}
}

var (
	// In an address that is itself a parameter, the marks around a field are escaped too.
	innerStart = regexp.MustCompile(`^.*%(3[Ff]|26|23)`)
	valueEnds  = map[byte]*regexp.Regexp{'=': regexp.MustCompile(`[&;#"'<>\\\s]`), '%': regexp.MustCompile(`[&;#"'<>\\\s]|%2[63]`)}
)

// parameter is for name=value, an attribute, and a part of a multipart form.
func (s *scanner) parameter(sign, at int) {
	name := s.before(sign, "_-.%[]")
	if strings.Contains(name, "%") {
		name = unescapeQuery(innerStart.ReplaceAllString(name, ""))
	}
	if s.way == markup && name != "name" && !isValue(name) && !s.inLink(name, sign, at) {
		return
	}
	if after, ok := s.string(name, s.kindFor(name), at); ok {
		if name == "name" && strings.HasPrefix(s.text[after:], "\r\n\r\n") {
			s.add(s.named, after+4, s.until(after+4, "\r"), func(value string) string { return value })
		}
		return
	}
	k := s.kindOf(name)
	holdsJSON := escapedJSON.MatchString(s.text[at:min(len(s.text), at+9)])
	if k == plain && !holdsJSON {
		return
	}
	end := len(s.text)
	if stop := valueEnds[s.text[sign]].FindStringIndex(s.text[at:]); stop != nil {
		end = at + stop[0]
	}
	if trimmed := strings.TrimRight(s.text[at:end], ",."); at < s.originEnd && strings.HasSuffix(trimmed, ")") { // a link in brackets
		end = at + len(trimmed) - 1
	}
	if at < s.originEnd { // as in a stack
		end -= len(lineAndColumn.FindString(s.text[at:end]))
	}
	if holdsJSON {
		s.escaped(at, end)
		return
	}
	s.addAs(sent, k, at, end, unescapeQuery) // no label is written so
}

var (
	escapedJSON   = regexp.MustCompile(`^(?i)(%5B)?(%7B|\{)%22`)
	lineAndColumn = regexp.MustCompile(`:\d+:\d+$`)
	linkValue     = regexp.MustCompile(`^[\w.%~+/-]{8,}=*[&#"'<\s]`)
)

func (s *scanner) inLink(name string, sign, at int) bool {
	head := s.text[:max(0, sign-len(name))]
	follows := strings.HasSuffix(head, "?") || strings.HasSuffix(head, "&amp;") || strings.HasSuffix(head, "&") && !strings.HasSuffix(head, "&&")
	return follows && linkValue.MatchString(s.text[at:])
}

// escaped searches JSON that is a parameter's value.
func (s *scanner) escaped(start, end int) {
	var text []byte
	var places []int // of each byte of text
	for i := start; i < end; i++ {
		c := s.text[i]
		places = append(places, i)
		if code, err := strconv.ParseUint(s.text[i+1:min(end, i+3)], 16, 8); c == '%' && err == nil && i+3 <= end {
			c, i = byte(code), i+2
		} else if c == '+' {
			c = ' '
		}
		text = append(text, c)
	}
	places = append(places, end)
	for _, f := range fieldsIn(string(text), sent) {
		f.start, f.end = places[f.start], places[f.end]
		s.found = append(s.found, f)
	}
	s.done = end
}

// element is for <name>value</name>.
func (s *scanner) element(bracket int) {
	name := s.before(bracket, "_-:")
	if k := s.kindOf(name); k > likely && strings.HasSuffix(s.text[:bracket-len(name)], "<") {
		if end := s.until(bracket, "<"); strings.HasPrefix(s.text[end:], "</"+name) {
			s.add(k, bracket+1, end, html.UnescapeString)
		}
	}
}

// address notes an origin, and takes the password that may come before its host.
func (s *scanner) address(colon int) {
	start := colon + len("://")
	end := s.until(start, "/?#\"'<>\\ \t\r\n")
	host := start + strings.LastIndexByte(s.text[start:end], '@') + 1
	if colon >= s.originEnd { // else it is a parameter of the last
		s.origin, s.originEnd = s.before(colon, "")+"://"+s.text[host:end], s.until(end, "\"'<> \t\r\n")
	}
	if user := strings.IndexByte(s.text[start:host], ':'); user >= 0 {
		s.add(password, start+user+1, host-1, unescapeQuery)
	}
}

func unescape(value string) string {
	var text string
	if strings.Contains(value, `\`) && json.Unmarshal([]byte(`"`+value+`"`), &text) == nil {
		return text
	}
	return value
}

func unescapeQuery(value string) string {
	if text, err := url.QueryUnescape(value); err == nil {
		return text
	}
	return value
}

// replace puts what a function gives in the place of each field.
func replace(text string, fields []field, with func(field) string) string {
	if fields == nil {
		return text
	}
	var b strings.Builder
	var copied int
	for _, f := range fields {
		put := with(f)
		if f.number {
			put = `"` + put + `"`
		}
		b.WriteString(text[copied:f.start] + put)
		copied = f.end
	}
	return b.String() + text[copied:]
}

// Holds reports whether a text has a credential under its name.
func Holds(text string) bool {
	return slices.ContainsFunc(fieldsIn(text, received), func(f field) bool { return !tagged.MatchString(f.value) })
}

// Blank makes alike the requests that differ only in their credentials, be those masked or not.
func Blank(request string) string {
	return replace(request, fieldsIn(request, sent), func(field) string { return "masked" })
}

// Passwords returns the credentials in a request that a person has chosen or typed.
func Passwords(request string) (values []string) {
	for _, f := range fieldsIn(request, sent) {
		if f.kind == password {
			values = append(values, f.value)
		}
	}
	return values
}

// CutAddress is [text.Line] for an address that is yet to be masked. It never cuts a credential, whose tag would then
// stand for a part of it.
func CutAddress(address string, limit int) string {
	if len(address) > limit {
		for _, f := range fieldsIn(address, sent) {
			if f.start < limit && limit <= f.end {
				limit = f.end + 1
			}
		}
	}
	return text.Line(address, limit)
}
