package secret

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var anyTag = regexp.MustCompile(`\[masked:[0-9a-f]{4,}\]`)

func TestNamesThatSayWhatTheyHold(t *testing.T) {
	m := NewMasker()
	for name := range strings.FieldsSeq(`password passwd new_password password_confirmation password2 user[password] j_password pwd otp cvv
		token access_token refresh_token id_token accessToken X-Auth-Token Private-Token X-CSRF-Token csrfmiddlewaretoken _csrf apikey api_key
		X-Api-Key x-goog-api-key client_secret SecretAccessKey X-Amz-Signature X-Amz-Credential Ocp-Apim-Subscription-Key jwt PHPSESSID
		sessionId connect.sid auth code_verifier sb-abc-auth-token CognitoIdentityServiceProvider.1a.ada.idToken`) {
		for _, got := range []string{m.Text(`{"` + name + `":"Qzx7w9a1"}`), m.Sent("a=1&" + url.QueryEscape(name) + "=Qzx7w9a1"), m.Header(name, "Qzx7w9a1")} {
			if strings.Contains(got, "Qzx7") {
				t.Errorf("%s: %s", name, got)
			}
		}
	}
	for name := range strings.FieldsSeq(`author authority author_id X-Request-Id request_id traceparent Idempotency-Key Sec-WebSocket-Key ETag
		token_type tokenizer next_page_token pageToken password_length passenger compass bypass keyword key code status_code zip_code
		WWW-Authenticate authenticated spin session_count secretary public_key cache_key email username`) {
		for _, text := range []string{`{"` + name + `":"Qzx7w9a1"}`, "a=1&" + name + "=Qzx7w9a1"} {
			if got := m.Sent(text); got != text || m.Header(name, "Qzx7w9a1") != "Qzx7w9a1" {
				t.Errorf("%s became %s", text, got)
			}
		}
	}
}

func TestEachWayOfWritingAField(t *testing.T) {
	m := NewMasker()
	for given, want := range map[string]string{
		`http://a/?access_token=Qzx7&x=1#id_token=Qzx7`:                                                            `http://a/?access_token=@&x=1#id_token=@`,
		`http://a/?to=http%3A%2F%2Fb%3Fapi_key%3DQzx7%26x%3D1`:                                                     `http://a/?to=http%3A%2F%2Fb%3Fapi_key%3D@%26x%3D1`,
		`http://a/cb?code=4%2F0AbCdEf1234567890&state=s`:                                                           `http://a/cb?code=@&state=s`,
		`https://ada:Qzx7@a.test/`:                                                                                 `https://ada:@@a.test/`,
		`[go](http://a/?token=Qzx7w9).`:                                                                            `[go](http://a/?token=@).`,
		`{"a": {"password" : "Q\"z\\"}, "b": "c"}`:                                                                 `{"a": {"password" : "@"}, "b": "c"}`,
		`{"body":"{\"password\":\"Q\\\"zx7\",\"b\":1}"}`:                                                           `{"body":"{\"password\":\"@\",\"b\":1}"}`,
		`{"auth-token":"{\"access_token\":\"Qzx7\",\"user\":\"ada\"}"}`:                                            `{"auth-token":"{\"access_token\":\"@\",\"user\":\"ada\"}"}`,
		`{"otp":"481516","max_tokens":4096,"secret":true}`:                                                         `{"otp":"@","max_tokens":4096,"secret":true}`,
		`{"Authorization":["Bearer Qzx7", "Qzx8"],"a":["b"]}`:                                                      `{"Authorization":["Bearer @", "@"],"a":["b"]}`,
		`[{"name":"sessionid","value":"Qzx7"},{"value":"x"}]`:                                                      `[{"name":"sessionid","value":"@"},{"value":"x"}]`,
		`[["accessToken","Qzx7"],["token","secret"]]`:                                                              `[["accessToken","@"],["token","secret"]]`,
		`mutation { login(password: "qzx7") { token } }`:                                                           `mutation { login(password: "@") { token } }`,
		`{token: 'Qzx7w9', n: 1}`:                                                                                  `{token: '@', n: 1}`,
		`<a:Password>Qzx7</a:Password><code>x1234567890123456</code>`:                                              `<a:Password>@</a:Password><code>x1234567890123456</code>`,
		`<meta name="csrf-token" content="Qzx7"><input value="x">`:                                                 `<meta name="csrf-token" content="@"><input value="x">`,
		"name=\"password\"\r\n\r\nQzx7\r\n--b":                                                                     "name=\"password\"\r\n\r\n@\r\n--b",
		"- authorization:Basic dXNlcjpwYXNz\n- x-api-key:Letters\nx-api-key: onlyletters":                          "- authorization:Basic @\n- x-api-key:@\nx-api-key: @",
		"CONNECT\nAuthorization:Bearer Qzx7\nhost:a":                                                               "CONNECT\nAuthorization:Bearer @\nhost:a",
		`theme=dark; sessionid=Qzx7`:                                                                               `theme=dark; sessionid=@`,
		`token: Qzx7w9a1b2c3d4e5f6 and access_token Qzx8w9a1b2c3d4e5f6`:                                            `token: @ and access_token @`,
		`Map {'token' => 'Qzx9w9a1b2c3d4e5f6'} API_KEY = "Qzx6w9a1b2c3d4e5f6"`:                                     `Map {'token' => '@'} API_KEY = "@"`,
		`{password: 'correct horse battery'}`:                                                                      `{password: '@'}`,
		`{"tokens":{"access":"Qzx5w9a1b2c3d4e5f6","id":"a1b2c3d4e5f6a1b2c3","type":"bearer"}}`:                     `{"tokens":{"access":"@","id":"a1b2c3d4e5f6a1b2c3","type":"bearer"}}`,
		`<meta content="Qzx7" name="csrf-token">{"value":"Qzx7","name":"id_token_hint"}`:                           `<meta content="@" name="csrf-token">{"value":"@","name":"id_token_hint"}`,
		`?variables=%7B%22password%22%3A%22Qzx7%22%2C%22a%22%3A1%7D`:                                               `?variables=%7B%22password%22%3A%22@%22%2C%22a%22%3A1%7D`,
		`at http://a/app.js?access_token=Qzx7:12:34`:                                                               `at http://a/app.js?access_token=@:12:34`,
		`{"pass":120,"tokens":["the","cat"],"token":"usdc","authentication":"failed","forgot_password":"Forgot?"}`: "",
		`max_tokens=4096&has_password=1&token=dai`:                                                                 "",
		`{"password":["too_short"],"reset_password":"/auth/reset","otp":"Mot de passe"}`:                           "",
		`{"refresh_token":"Qzx7…`:                                                                                  `{"refresh_token":"@`,
		`{"errors":{"password":["is too short"],"otp":"Not valid."}}`:                                              "",
		`{"password":"Passwort","token":"ETH","credentials":"include"}`:                                            "",
	} {
		got := m.Text(given)
		if anyTag.ReplaceAllString(got, "@") != cmp.Or(want, given) || m.Text(got) != got {
			t.Errorf("%s became %s, and then %s", given, got, m.Text(got))
		}
	}
	page := `<script>var token=get();e.password=t.value;a&&token==b;f("?token="+t+"x");x={secret:"s1"};d={"accessToken":"@"}</script>` +
		`<a href="/a?b=1&amp;apikey=@" onclick="token=next1234">`
	if got := m.Received("text/html", strings.ReplaceAll(page, "@", "Qzx7w9a1")); anyTag.ReplaceAllString(got, "@") != page {
		t.Errorf("a page became %s", got)
	}
	if got := m.Sent(`{"otp":481516}`); anyTag.ReplaceAllString(got, "@") != `{"otp":"@"}` {
		t.Errorf("a number became %s", got)
	}
	if got := m.Text("Arg #1: Qzx7w9a1b2c3d4e5f6"); !anyTag.MatchString(got) {
		t.Errorf("a value that has a tag became %s", got)
	}
	if script := `login({password: "x1"})`; m.Received("text/javascript", script) != script {
		t.Error("a script was changed")
	}
}

func TestHeadersKeepWhatIsNoCredential(t *testing.T) {
	m := NewMasker()
	for given, want := range map[string]string{
		"cookie:a=Qzx7; b=1":                    "a=@; b=@",
		"set-cookie:a=Qzx7; Path=/; HttpOnly":   "a=@; Path=/; HttpOnly",
		"authorization:Bearer Qzx7":             "Bearer @",
		"referer:http://a/?q=1&apikey=Qzx7":     "http://a/?q=1&apikey=@",
		"access-control-allow-credentials:true": "true",
	} {
		name, value, _ := strings.Cut(given, ":")
		if got := anyTag.ReplaceAllString(m.Header(name, value), "@"); got != want {
			t.Errorf("%s became %s", given, got)
		}
	}
}

func TestAnyValueIsMaskedWholeAndAlike(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, value := NewMasker(), "Q7"+rapid.String().Draw(t, "value")
		body, _ := json.Marshal(map[string]any{"password": value, "z": []int{1}})
		var masked map[string]any
		if err := json.Unmarshal([]byte(m.Sent(string(body))), &masked); err != nil {
			t.Fatal(err)
		}
		form := m.Sent(url.Values{"password": {value}, "z": {"1"}}.Encode())
		if tag := anyTag.FindString(form); form != "password="+tag+"&z=1" || masked["password"] != tag {
			t.Fatalf("got %v and %s", masked, form)
		}
	})
}

func TestTagsDifferAndCannotBeForeseen(t *testing.T) {
	m, other, seen := NewMasker(), NewMasker(), map[string]bool{}
	var same int
	for i := range 2000 {
		text := fmt.Sprint("secret=v", i)
		if seen[m.Text(text)] = true; m.Text(text) == other.Text(text) {
			same++
		}
	}
	if len(seen) != 2000 || same > 20 {
		t.Errorf("%d tags, of which another key gives %d", len(seen), same)
	}
}

func TestATagStandsForItsValueOnlyWhereItCameFrom(t *testing.T) {
	m := NewMasker().At("https://a.test/login")
	tagOf := anyTag.FindString
	link, body := tagOf(m.Text("https://b.test/?token=a%2Bb%2Fc123")), tagOf(m.Text(`{"reset_token":"r1"}`))
	for address, want := range map[string]string{
		"https://b.test/go?token=" + link:                            "https://b.test/go?token=a%2Bb%2Fc123",
		"https://a.test/" + url.QueryEscape(body):                    "https://a.test/r1",
		"https://a.test/?t=" + link:                                  "",
		"http://b.test/?t=" + link:                                   "",
		"https://b.test@c.test/?t=" + link:                           "",
		"https://a.test/?t=" + tagOf(m.Sent("password=p1")):          "",
		"https://a.test/?t=" + tagOf(m.Header("cookie", "sid=c1")):   "",
		"https://a.test/?t=" + tagOf(m.Header("x-auth-token", "h1")): "",
	} {
		if got, unknown := m.Reveal(address); want == "" && unknown == "" || want != "" && got != want {
			t.Errorf("%s gave %s", address, got)
		}
	}
}

func TestWhatThePersonTypes(t *testing.T) {
	m := NewMasker()
	for _, password := range []string{"Qzx7-horse", "admin", "481516"} {
		for i := range password {
			m.AddTyped(password[:i+1], password[:i])
		}
	}
	for got, want := range map[string]string{
		m.Page("admin Qzx7-horse Qzx7"):            "admin [secret:typed] Qzx7",
		m.Sent("p=admin&q=admi"):                   "p=[secret:typed]&q=admi",
		m.Sent("n=2&a=4&b=8&c=1&d=5&e=1&f=6"):      "n=2" + strings.ReplaceAll("&a=@&b=@&c=@&d=@&e=@&f=@", "@", "[secret:typed]"),
		m.Sent(`{"d":[4,8,1,5,1,6],"to":"there"}`): strings.ReplaceAll(`{"d":[@,@,@,@,@,@],"to":"there"}`, "@", `"[secret:typed]"`),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAPasswordThatIsAlsoANameHidesNoName(t *testing.T) {
	m := NewMasker()
	m.AddSecret("weak", "token")
	for _, typed := range []string{"password", "secret", "test"} {
		m.AddTyped(typed, "")
	}
	for given, want := range map[string]string{
		`{"password":"Qzx7","v":"latest"}`:     `{"password":"@","v":"latest"}`,
		`client_secret=Qzx7&access_token=Qzx7`: `client_secret=@&access_token=@`,
		"name=\"password\"\r\n\r\nQzx7\r\n":    "name=\"password\"\r\n\r\n@\r\n",
		`p=password&q=a%20test`:                `p=[secret:typed]&q=a%20[secret:typed]`,
	} {
		if got := anyTag.ReplaceAllString(m.Sent(given), "@"); got != want {
			t.Errorf("%s became %s", given, got)
		}
	}
}

func TestATracesHeadersAndAddressesAreMasked(t *testing.T) {
	var masked strings.Builder
	given := `{"headers":[{"name":"x-auth-token","value":"Qzx7"},{"name":"a","value":"b"}],"url":"http://a/?apikey=Qzx7","secret": "Qzx7"}`
	err := NewMasker().Copy(&masked, strings.NewReader(given), "trace.json")
	if anyTag.ReplaceAllString(masked.String(), "Qzx7") != given || strings.Contains(masked.String(), "Qzx7") || err != nil {
		t.Errorf("got %s, %v", masked.String(), err)
	}
}

func FuzzMasker(f *testing.F) {
	f.Add(`{"password":"a\"b","u":"http://a:b@c/?token=x%26y"}<pin>1</pin>["secret","x"]`)
	f.Add("name=\"otp\"\r\n\r\n1")
	f.Fuzz(func(t *testing.T, text string) {
		m := NewMasker()
		m.AddTyped("1234", "")
		m.Sent(text)
		m.Header("cookie", text)
		CutAddress(text, 10)
		m.Received("text/html", text)
		if got := NewMasker().Text(text); got != text && !Holds(text) {
			t.Errorf("%q became %q", text, got)
		}
	})
}

func BenchmarkMasking(b *testing.B) {
	for name, part := range map[string]string{
		"json": `{"id":12,"author":"Ada","tags":["a","b"],"url":"http://a/?q=1"},`, "no end": "code=", "no line": "x-token:", "nested": "key%3D",
	} {
		b.Run(name, func(b *testing.B) {
			m, text := NewMasker(), strings.Repeat(part, 1<<20/len(part))
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				m.Text(text)
			}
		})
	}
}
