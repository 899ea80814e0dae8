package secret

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// maxTagged bounds the bytes of the values for which tags stand. The oldest are forgotten.
const maxTagged = 4 << 20

// tags gives equal values equal tags, and remembers where each value came from.
type tags struct {
	key []byte

	mu     *sync.Mutex
	issued map[string]*issued
	// starts has, by their first bytes, the values that are random enough to be known anywhere.
	starts map[string][]string
	order  []string
	size   int
}

type issued struct {
	value string
	// origins are those at which the tag stands for the value.
	origins []string
}

func newTags() tags {
	return tags{key: []byte(rand.Text()), mu: new(sync.Mutex), issued: map[string]*issued{}, starts: map[string][]string{}}
}

// issue returns a value's tag, which is longer than usual if another value has the short one. origin may be "".
func (t *tags) issue(value, origin string) string {
	mac := hmac.New(sha256.New, t.key)
	mac.Write([]byte(value))
	digest := hex.EncodeToString(mac.Sum(nil))

	t.mu.Lock()
	defer t.mu.Unlock()
	id := digest[:4]
	for t.issued[id] != nil && t.issued[id].value != value {
		id = digest[:len(id)+2]
	}
	if t.issued[id] == nil {
		t.issued[id] = &issued{value: strings.Clone(value)}
		if own := t.issued[id].value; random(own) && !uuid.MatchString(own) { // which is mostly an ID too
			t.starts[own[:minRandom]] = append(t.starts[own[:minRandom]], own)
		}
		t.order, t.size = append(t.order, id), t.size+len(value)+len(digest)
	}
	if known := t.issued[id]; origin != "" && !slices.Contains(known.origins, origin) {
		known.origins = append(known.origins, origin)
	}
	for ; t.size > maxTagged; t.order = t.order[1:] {
		t.size -= len(t.issued[t.order[0]].value) + len(digest)
		t.forget(t.order[0])
	}
	return "[masked:" + id + "]"
}

func (t *tags) forget(id string) {
	value := t.issued[id].value
	start := value[:min(len(value), minRandom)]
	if t.starts[start] = slices.DeleteFunc(t.starts[start], func(other string) bool { return other == value }); len(t.starts[start]) == 0 {
		delete(t.starts, start)
	}
	delete(t.issued, id)
}

// valuesIn finds the long values that have tags, where a text has them under no name.
func (t *tags) valuesIn(text string) (found []field) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for i := 0; len(t.starts) > 0 && i+minRandom <= len(text); i++ {
		var longest string
		for _, value := range t.starts[text[i:i+minRandom]] {
			if len(value) > len(longest) && strings.HasPrefix(text[i:], value) {
				longest = value
			}
		}
		if longest != "" { // as a password, it gains no origin
			found = append(found, field{start: i, end: i + len(longest), value: longest, kind: password})
			i += len(longest) - 1
		}
	}
	return found
}

var tagInAddress = regexp.MustCompile(`(?i)(?:\[|%5B)masked(?::|%3A)([0-9a-f]+)(?:\]|%5D)`)

// Reveal returns an address with the value of each tag in it. If a tag did not come from that origin, or is a
// password's or a header's, it returns the tag instead.
func (m Masker) Reveal(address string) (revealed, unknown string) {
	t := &m.tags
	t.mu.Lock()
	defer t.mu.Unlock()
	revealed = tagInAddress.ReplaceAllStringFunc(address, func(tag string) string {
		known := t.issued[tagInAddress.FindStringSubmatch(tag)[1]]
		if known == nil || !slices.Contains(known.origins, originOf(address)) {
			unknown = tag
			return tag
		}
		return url.QueryEscape(known.value)
	})
	return revealed, unknown
}

// originOf returns "" unless the address is on the web.
func originOf(address string) string {
	scheme, rest, ok := strings.Cut(strings.ToLower(address), "://")
	host := rest[:strings.IndexAny(rest+"/", `/?#\`)]
	if !ok || strings.Contains(host, "@") {
		return ""
	}
	return strings.Replace(scheme, "ws", "http", 1) + "://" + host
}
