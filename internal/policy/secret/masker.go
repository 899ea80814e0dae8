package secret

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

const (
	// minTyped is the shortest text that will not turn up in every request by chance.
	minTyped = 4
	// maxTyped is how many of the person's passwords are remembered.
	maxTyped = 64
)

// Masker hides credentials in all that leaves for a model or a file. One serves every session, since they share
// their pages. Its copies share what it knows, and are safe for concurrent use. The zero value hides nothing.
type Masker struct {
	*memory
	// showNamed leaves the credentials that are known only by their names.
	showNamed bool
	// origin is where a text came from.
	origin string
}

type memory struct {
	// anywhere has the values that are hidden in any text. inRequests has those that may be common words, which in
	// a page would give themselves away.
	anywhere, inRequests Mask
	// offDisk and offDiskSent are the same for the values that are hidden only in the journal.
	offDisk, offDiskSent Mask
	tags                 tags

	mu             sync.Mutex
	typed, private []string
}

// NewMasker returns one whose tags nobody can foresee.
func NewMasker() Masker { return Masker{memory: &memory{tags: newTags()}} }

// ShowingNamed returns a copy that, if asked, hides only the values that it has been given.
func (m Masker) ShowingNamed(show bool) Masker {
	m.showNamed = show
	return m
}

// At returns a copy for what comes from an address.
func (m Masker) At(address string) Masker {
	m.origin = originOf(address)
	return m
}

// AddSecret hides a value from now on, behind its name.
func (m Masker) AddSecret(name, value string) { m.anywhere.Add(name, value) }

// Knows reports whether a secret of this name has been added.
func (m Masker) Knows(name string) bool {
	return m.anywhere.has(func(v value) bool { return v.name == name })
}

// AddTyped hides a password that the person has typed. draft is what it was a key ago, or "".
func (m Masker) AddTyped(value, draft string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if i := slices.Index(m.typed, draft); i >= 0 && i == len(m.typed)-1 {
		m.forget(i)
	}
	if len(value) < minTyped || slices.Contains(m.typed, value) {
		return
	}
	if m.typed = append(m.typed, value); len(m.typed) > maxTyped {
		m.forget(0)
	}
	if Distinct(value) && strings.ContainsFunc(value[1:], func(r rune) bool { return !unicode.IsLower(r) }) {
		m.anywhere.Add(typedName, value)
	} else {
		m.inRequests.Add(typedName, value)
	}
}

const typedName = "typed"

func (m Masker) forget(i int) {
	m.anywhere.remove(typedName, m.typed[i])
	m.inRequests.remove(typedName, m.typed[i])
	m.typed = slices.Delete(m.typed, i, i+1)
}

// Distinct reports whether a password can be looked for in any text. A short one may be a common word.
func Distinct(password string) bool {
	return len(password) >= 8 && !strings.EqualFold(password, "password")
}

// Page is for what a page shows. It hides nothing by name, or an agent could not follow a confirmation link.
func (m Masker) Page(text string) string {
	if m.memory == nil {
		return text
	}
	return m.anywhere.Hide(text)
}

// Text is for any other text: it also hides what stands under a credential's name.
func (m Masker) Text(text string) string { return m.hide(text, received) }

// Sent is for a request's body, or a message that a page has sent.
func (m Masker) Sent(body string) string { return m.hide(body, sent) }

// Address is for a request's, of which the query was sent as a body is.
func (m Masker) Address(address string) string {
	path, query, ok := strings.Cut(address, "?")
	if !ok {
		return m.Text(address)
	}
	return m.Text(path) + "?" + m.At(address).Sent(query)
}

var notData = regexp.MustCompile(`script|css|^(image|audio|video|font)/|wasm|pdf|zip`)

// Received is for a response's body. In code, a name is followed by no credential.
func (m Masker) Received(mediaType, body string) string {
	if notData.MatchString(mediaType) || !utf8.ValidString(body) {
		return m.Page(body)
	} else if strings.Contains(mediaType, "html") || strings.Contains(mediaType, "svg") {
		return m.hide(body, markup)
	}
	return m.Text(body)
}

// Header is for one line of a request's or a response's. It leaves a cookie's name and attributes, and a scheme.
func (m Masker) Header(name, value string) string {
	if m.memory == nil {
		return value
	}
	value = m.Page(value)
	whole := func(value string) string { return m.tag(field{value: value, kind: password}) } // which no address can reveal
	switch k, lower := kindOf(name), strings.ToLower(name); {
	case m.showNamed:
	case lower == "cookie", lower == "set-cookie":
		parts := strings.Split(value, ";")
		for i, part := range parts {
			if at := strings.IndexByte(part, '=') + 1; at < len(part) && (i == 0 || lower == "cookie") {
				parts[i] = part[:at] + whole(part[at:])
			}
		}
		return strings.Join(parts, ";")
	case k > likely && token.holds(value, true):
		prefix := scheme.FindString(value)
		return prefix + whole(value[len(prefix):])
	}
	if !strings.Contains(value, "?") && (strings.HasPrefix(name, "x-") || kindOf(name) != plain) {
		value = m.inRequests.hide(value, inWord)
	}
	return m.Address(value)
}

func (m Masker) hide(text string, way way) string {
	if m.memory == nil {
		return text
	}
	text = m.anywhere.hide(text, inName)
	if way == sent {
		text = m.hidePieces(m.inRequests.hide(text, func(text string, start, end int) bool {
			return inName(text, start, end) || inWord(text, start, end)
		}))
	}
	if m.showNamed {
		return text
	}
	text = replace(text, fieldsIn(text, way), m.tag)
	return replace(text, m.tags.valuesIn(text), m.tag)
}

// inName reports whether a part of a text is in a credential's name. Someone's password may be "password", and with
// that word hidden, the value after it would not be.
func inName(text string, start, end int) bool {
	s := scanner{text: text}
	from := start - len(s.before(start, "_-"))
	to := end + len(nameRest.FindString(text[end:min(len(text), end+maxName)]))
	return kindOf(text[from:to]) != plain && afterName.MatchString(text[to:min(len(text), to+maxName)])
}

var (
	nameRest  = regexp.MustCompile(`^[\w-]*`)
	afterName = regexp.MustCompile(`^(\]|%5D)?(\\*["']|%22)?\s*([:=>]|%3[AD]|\r\n\r\n|(value|content)=|,\s*"value")|^"\r\n\r\n`)
	wordEnd   = regexp.MustCompile(`[A-Za-z0-9]$`)
	escapeEnd = regexp.MustCompile(`(%[0-9A-Fa-f]{2}|\\[nrt])$`)
)

// inWord reports whether a part of a text has letters or digits beside it, as "test" has in "latest".
func inWord(text string, start, end int) bool {
	head := text[max(0, start-3):start]
	return wordEnd.MatchString(head) && !escapeEnd.MatchString(head) || wordEnd.MatchString(text[end:min(len(text), end+1)])
}

func (m Masker) tag(f field) string {
	if tagged.MatchString(f.value) {
		return f.value
	}
	origin := cmp.Or(originOf(f.origin), m.origin)
	if f.kind == password || strings.HasSuffix(f.value, ellipsis) {
		origin = ""
	}
	return m.tags.issue(f.value, origin)
}

// piece matches a value of one character, in a form or in JSON.
var piece = regexp.MustCompile(`(?:=|[:\[,] *"?|\r\n\r\n)([0-9A-Za-z])\b`)

// hidePieces hides a known code that is sent a character to a field.
func (m Masker) hidePieces(body string) string {
	if m.anywhere.Empty() && m.inRequests.Empty() {
		return body
	}
	var pieces []field
	var joined strings.Builder
	for _, at := range piece.FindAllStringSubmatchIndex(body, -1) {
		pieces = append(pieces, field{start: at[2], end: at[3], number: strings.ContainsAny(body[at[2]-1:at[2]], ":[, ")})
		joined.WriteString(body[at[2]:at[3]])
	}
	for _, known := range []*Mask{&m.anywhere, &m.inRequests} {
		if name, start, end := known.find(joined.String()); name != "" {
			return replace(body, pieces[start:end], func(field) string { return "[secret:" + name + "]" })
		}
	}
	return body
}
