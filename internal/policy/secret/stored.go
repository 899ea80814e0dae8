package secret

import (
	"regexp"
	"slices"
	"strings"
)

// What is kept on disk for the person hides more than what a model reads: the model has typed its own passwords, and knows them.

const (
	// maxPrivate is how many such values are remembered.
	maxPrivate  = 128
	privateName = "private"
	hidden      = "[secret:" + privateName + "]"
)

var (
	privateField = regexp.MustCompile(`(?i)pass(w|code|phrase)|pwd|secret|token|key\b|code|otp|\bpin\b|2fa|mfa|verif|authent|digit|` +
		`cvv|cvc|csc|\bcard|cc[-_ ]?n|\bpan\b|security|ssn|answer`)
	plainField = regexp.MustCompile(`(?i)(zip|post(al)?|country|area|promo|coupon|discount|product|source|bar|currency)[-_ ]?code|card[-_ ]?holder|name on card`)
	// A bare number of a code's length is taken for one, unless its field says what else it is.
	bareCode    = regexp.MustCompile(`^\d{3,4}[ -]?\d{3,4}$`)
	numberField = regexp.MustCompile(`(?i)amount|price|total|quantity|salary|budget|zip|postal|phone|order|invoice|\bid\b`)

	cardNumber = regexp.MustCompile(`\b[2-6](?:(?:[ +.-]|%20)?\d){12,18}\b`)
	codeAfter  = regexp.MustCompile(`(?i)((?:code|otp|\bpin|\bpasswor[dt])\b[^\d\n&/]{0,20})\d{3,4}[ -]?\d{1,4}\b`)
	codeBefore = regexp.MustCompile(`(?i)\b\d{3,4}[ -]?\d{1,4}( is your)`)
	userInfo   = regexp.MustCompile(`(://)[^/?#\s]*@`)
)

// Private reports whether a value may be a password, a one-time code or a card's number. words are all that its field is called.
func Private(words, value string) bool {
	return privateField.MatchString(plainField.ReplaceAllString(words, "")) ||
		bareCode.MatchString(strings.TrimSpace(value)) && !numberField.MatchString(words) || hideCards(value) != value
}

// AddPrivate has [Masker.Stored] hide a value wherever it turns up.
func (m Masker) AddPrivate(value string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(value) < minTyped || slices.Contains(m.private, value) {
		return
	}
	if m.private = append(m.private, value); len(m.private) > maxPrivate {
		m.offDisk.remove(privateName, m.private[0])
		m.offDiskSent.remove(privateName, m.private[0])
		m.private = slices.Delete(m.private, 0, 1)
	}
	// A plain word would give itself away in the text around it.
	if m.offDiskSent.Add(privateName, value); Distinct(value) || strings.ContainsAny(value, "0123456789") {
		m.offDisk.Add(privateName, value)
	}
}

// Stored is Text for the journal, whatever the settings show to a model.
func (m Masker) Stored(text string) string {
	text = userInfo.ReplaceAllString(m.ShowingNamed(false).Text(text), "$1")
	text = m.offDisk.hide(text, inWord)
	return codeBefore.ReplaceAllString(codeAfter.ReplaceAllString(hideCards(text), "${1}"+hidden), hidden+"$1")
}

// StoredBody is Stored for what a request sends.
func (m Masker) StoredBody(body string) string {
	return m.Stored(m.offDiskSent.hide(m.ShowingNamed(false).Sent(body), func(text string, start, end int) bool {
		return inName(text, start, end) || inWord(text, start, end)
	}))
}

// StoredAddress is Stored for an address.
func (m Masker) StoredAddress(address string) string {
	if path, query, ok := strings.Cut(address, "?"); ok {
		return m.Stored(path) + "?" + m.At(address).StoredBody(query)
	}
	return m.Stored(address)
}

// hideCards also finds a number that is followed by its card's date or code.
func hideCards(text string) string {
	return cardNumber.ReplaceAllStringFunc(text, func(match string) string {
		digits := slices.DeleteFunc([]byte(strings.ReplaceAll(match, "%20", "")), func(c byte) bool { return c < '0' || c > '9' })
		grouped := len(digits) < len(match)
		if passesLuhn(digits) || grouped && len(digits) > 16 && (passesLuhn(digits[:16]) || passesLuhn(digits[:15])) {
			return hidden
		}
		return match
	})
}

func passesLuhn(digits []byte) bool {
	var sum int
	for i, c := range digits {
		d := int(c - '0')
		if (len(digits)-i)%2 == 0 {
			d = 2*d/10 + 2*d%10
		}
		sum += d
	}
	return sum%10 == 0
}
