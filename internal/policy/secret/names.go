package secret

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// kind is what a name says of its value.
type kind int

const (
	plain kind = iota
	// likely is a credential only in an address or a form, and only if it is long and random: code, key.
	likely
	// probable is one unless it is short, a word, or has spaces: session, signature.
	probable
	token
	// password is chosen by a person, or is a short code. It may be any text, or a number.
	password
)

// A name is judged by how it ends, so that "author", "token_type" and "password_length" are none.
var (
	endings = map[kind][]string{
		password: strings.Fields("password passwd passphrase passcode cardnumber securitycode verificationcode mfacode smscode otpcode"),
		token: strings.Fields(`token tokens secret secrets apikey apikeys accesskey secretkey privatekey authkey appkey masterkey signingkey
			encryptionkey sessionkey licensekey subscriptionkey functionskey authorization authentication credential credentials cookie
			sessid sessionid csrf xsrf codeverifier samlresponse clientassertion authcode authorizationcode devicecode
			tokenhint rememberme recoverycode recoverycodes backupcode backupcodes`),
	}
	lastWords = map[string]kind{
		"pass": password, "pwd": password, "pw": password, "otp": password, "totp": password, "cvv": password, "cvc": password, "pin": password,
		"jwt": token, "bearer": token, "auth": probable, "session": probable, "sess": probable, "sid": probable, "signature": probable,
	}
	wholeNames = map[string]kind{"key": likely, "code": likely, "sig": likely, "ticket": likely}
	// qualifiers follow a name, and leave its meaning as it was.
	qualifiers = strings.Fields("confirmation confirm again repeat new old current value hash header string raw plain v")
	// harmless matches the tokens that only mark a place in a list, or a piece of text.
	harmless = regexp.MustCompile(`(page|next|prev|previous|continuation|cursor|sync|delta|pagination|idempotency|design|stop|remaining|limit|used|input|output|prompt|completion)tokens?$`)
	// about starts a name that says something of a credential, or counts it.
	about = strings.Fields("has is no max min num total forgot show hide require requires need needs use")
	word  = regexp.MustCompile(`[A-Z]+[a-z]*|[a-z]+`)
	// hints has a part of each of those, by which most names are passed over quickly.
	hints = strings.Fields("pass pw tok secret key auth cred cook sess sid csrf xsrf code saml assert otp cv pin jwt bearer sig tick card")
)

func kindOf(name string) kind {
	lower := strings.ToLower(name)
	if !slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
		return plain
	}
	words := strings.Fields(strings.ToLower(strings.Join(word.FindAllString(name, -1), " ")))
	for len(words) > 1 && slices.Contains(qualifiers, words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	joined := strings.Join(words, "")
	if k, ok := wholeNames[joined]; ok || joined == "" || harmless.MatchString(joined) || len(words) > 1 && slices.Contains(about, words[0]) {
		return k
	}
	for k, list := range endings {
		if slices.ContainsFunc(list, func(ending string) bool { return strings.HasSuffix(joined, ending) }) {
			return k
		}
	}
	return lastWords[words[len(words)-1]]
}

// Named reports whether a name alone says that its value is a credential.
func Named(name string) bool { return kindOf(name) >= token }

var (
	// state matches what programs write in a credential's place: that there is none, how it fared, or where to get one.
	state = regexp.MustCompile(`^(?i)(true|false|null|undefined|none|include|omit|same-origin|ok|success|failed|expired|invalid|missing|` +
		`required|revoked|blank|(too|not)_[a-z]+)$|^/[a-z/-]*$`)
	// label matches one word of a page's text, as a file of translations has it for "password".
	label = regexp.MustCompile(`^(\p{Lu}\p{Ll}+|[^\x00-\x7f]+)[:*]?$`)
	// sentence matches a message, where a passphrase is only words.
	sentence = regexp.MustCompile(`^(\p{Lu}\p{Ll}+|[^\x00-\x7f]+) |(?i)(^| )(is|has|must|not|too|your|the|a|be|should|pass\w+)( |$)`)
	// short matches what is too easily guessed to be a token, such as a coin's symbol or a count.
	short   = regexp.MustCompile(`^([a-z]{1,4}|[A-Z]{1,5}|\d{1,5})$`)
	oneWord = regexp.MustCompile(`^\pL\p{Ll}{0,11}$`)
	uuid    = regexp.MustCompile(`^(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	// scheme starts a header's credential.
	scheme = regexp.MustCompile(`^(?i)(bearer|basic|token|digest|negotiate|ntlm|bot|dpop|apikey|aws4-hmac-sha256) +`)
	tagged = regexp.MustCompile(`^\[(masked|secret):[^\]]+\]$`)
)

// holds reports whether a value under such a name is a credential. In what was not sent, a sentence or a label is
// taken for the app's own words, such as "is too short".
func (k kind) holds(value string, sent bool) bool {
	spaced := strings.ContainsAny(value, " \n")
	switch {
	case k == plain, value == "", state.MatchString(value), k == token && short.MatchString(value), strings.HasPrefix(value, "{\""):
		return false
	case tagged.MatchString(value), strings.HasPrefix(value, "-----BEGIN"):
		return true
	case k == likely:
		return random(value)
	case k == probable:
		return len(value) >= 6 && !spaced && !oneWord.MatchString(value)
	}
	return sent || !label.MatchString(value) && (!spaced || k == password && !sentence.MatchString(value))
}

// minRandom is the shortest text that is taken for a credential by its looks.
const minRandom = 16

func random(value string) bool {
	return len(value) >= minRandom && !strings.ContainsAny(value, " \n:") && strings.ContainsAny(value, "0123456789") &&
		strings.ContainsFunc(value, unicode.IsLetter)
}
