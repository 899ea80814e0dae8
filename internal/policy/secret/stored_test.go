package secret

import (
	"strings"
	"testing"
)

func TestWhichFieldsArePrivate(t *testing.T) {
	for want, fields := range map[bool][][2]string{
		true: {
			{"Password", "a"}, {"one-time-code", "x7k"}, {"Verification code", "1234"}, {"cc-number", "1"}, {"CVC", "123"}, {"Digit 1 of 6", "4"},
			{"Enter it here", "493 018"}, {"Note", "pay with 4242 4242 4242 4242 please"}, {"API key", "abc"}, {"Zip code or PIN", "1"},
			{"Código de verificación", "4821"},
		},
		false: {
			{"Email", "ada@example.com"}, {"ZIP code", "94107"}, {"Amount", "250000"}, {"Name on card", "Ada"}, {"Shipping", "Fast"},
			{"Card title", "Plan"}, {"Your answer", "Yes"}, {"Search code", "main"}, {"Account number", "31926819"}, {"Keywords", "shoes"}, {"Tracking", "4242424242424241"},
		},
	} {
		for _, f := range fields {
			if PrivacyOf(f[0], f[1]) != Public != want {
				t.Errorf("%q should be private: %v", f, want)
			}
		}
	}
}

func TestWhatIsStoredHoldsNoPasswordCodeOrCard(t *testing.T) {
	m := NewMasker().ShowingNamed(true)
	m.AddPrivate("Zebra&9 lamp", Private)
	m.AddPrivate("shop", Private)
	m.AddPrivate("250000", Shaped)
	if got := m.Entered(`{"n": 250000, "p": "shop"}`); got != `{"n": 250000, "p": "[secret:private]"}` {
		t.Errorf("the person is shown %s", got)
	}
	for text, unwanted := range map[string]string{
		"https://ada:Wkv9@shop.example/": "Wkv9", "https://shop.example/in?p=Zebra%269+lamp": "Zebra", "https://a.example/?p=shop": "shop",
		"https://a.example/?verify_code=493018&x=1": "493018", "https://a.example/#access_token=abcdef123456": "abcdef",
		"Your code is 493 018": "018", "493018 is your sign-in code": "493018", "https://a.example/?n=4242+4242+4242+4242": "4242",
		"3782 822463 10005": "822463", "4242-4242-4242-4242 123": "4242",
	} {
		if got := m.StoredAddress(text); strings.Contains(got, unwanted) {
			t.Errorf("%q is stored as %q", text, got)
		}
	}
	for _, text := range []string{"https://shop.example/orders/493018?at=1767225600000", "status code 500", "Order 4242424242424241"} {
		if got := m.StoredAddress(text); got != text {
			t.Errorf("%q is stored as %q", text, got)
		}
	}
}
