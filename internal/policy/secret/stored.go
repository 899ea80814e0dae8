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
	secretField = regexp.MustCompile(`(?i)pass(w|code|phrase)|pwd|secret|token|key\b|contraseña|senha|mot de passe|kennwort|пароль|密码|パスワード|비밀번호`)
	// What these hold is short.
	codeField = regexp.MustCompile(`(?i)code|otp|\bpin\b|2fa|mfa|verif|authent|digit|cvv|cvc|csc|security|ssn|` +
		`card[-_ ]?(n(um|o\b|r\b)|#)|(credit|debit)[-_ ]?card|\bcc[-_ ]?n|\bpan\b|c[óo]di(go|ce)|\bko?de?\b|код|验证码|認証|コード|인증|tarjeta|cartão|kartennummer`)
	plainField = regexp.MustCompile(`(?i)(zip|post(al)?|country|area|promo|coupon|discount|product|source|search|bar|currency)[-_ ]?code|code (postal|editor)`)
	// A bare number of a code's length is taken for one, unless its field says what else it is.
	bareCode    = regexp.MustCompile(`^\d{3,4}[ -]?\d{3,4}$`)
	numberField = regexp.MustCompile(`(?i)amount|\bsum\b|price|cost|total|quantity|salary|budget|limit|zip|postal|phone|order|invoice|account|reference|\bid\b`)

	cardNumber = regexp.MustCompile(`\b[2-6](?:(?:[ +.-]|%20)?\d){12,18}\b`)
	codeAfter  = regexp.MustCompile(`(?i)((?:code|otp|\bpin|\bpasswor[dt])\b[^\d\n&/]{0,20})\d{3,4}[ -]?\d{1,4}\b`)
	codeBefore = regexp.MustCompile(`(?i)\b\d{3,4}[ -]?\d{1,4}( is your)`)
	userInfo   = regexp.MustCompile(`(://)[^/?#\s]*@`)
)

// Privacy is how sure it is that a value is a password, a one-time code or a card's number.
type Privacy int

// The degrees.
const (
	Public Privacy = iota
	// Shaped is a guess from the value alone.
	Shaped
	Private
)

// maxCode is longer than any code or card's number.
const maxCode = 40

// PrivacyOf judges a value. words are all that its field is called.
func PrivacyOf(words, value string) Privacy {
	switch {
	case secretField.MatchString(words), len(value) <= maxCode && (codeField.MatchString(plainField.ReplaceAllString(words, "")) || hideCards(value) != value):
		return Private
	case bareCode.MatchString(strings.TrimSpace(value)) && !numberField.MatchString(words), hideCards(value) != value:
		return Shaped
	}
	return Public
}

// AddPrivate has [Masker.Stored] hide a value wherever it turns up.
func (m Masker) AddPrivate(value string, degree Privacy) {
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
	if degree == Private {
		m.offDiskSent.Add(privateName, value)
	}
	if Distinct(value) || strings.ContainsAny(value, "0123456789") { // a plain word would give itself away in the text around it
		m.offDisk.Add(privateName, value)
	}
}

// Stored is Text for the journal, whatever the settings show to a model.
func (m Masker) Stored(text string) string {
	text = userInfo.ReplaceAllString(m.ShowingNamed(false).Text(text), "$1")
	text = m.offDisk.hide(text, inWord)
	return codeBefore.ReplaceAllString(codeAfter.ReplaceAllString(hideCards(text), "${1}"+hidden), hidden+"$1")
}

// Entered is for a request that the person must judge. It hides what is known to be private, and nothing on a guess.
func (m Masker) Entered(body string) string {
	return hideCards(m.offDiskSent.hide(m.ShowingNamed(false).Sent(body), func(text string, start, end int) bool {
		return inName(text, start, end) || inWord(text, start, end)
	}))
}

// StoredBody is Stored for what a request sends.
func (m Masker) StoredBody(body string) string { return m.Stored(m.Entered(body)) }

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
