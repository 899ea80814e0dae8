package mock

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/network"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/har"
)

func TestAPreflightSpendsNoTurnAndIsNotRemembered(t *testing.T) {
	s := NewSet([]Rule{{URL: "/a", Method: "PUT", Times: 1, Response: cdp.Response{Status: 500, Header: http.Header{"Cache-Control": {"max-age=9"}}}}}, nil)
	from := http.Header{"Origin": {"http://app"}}
	preflight := cdp.Request{Method: "OPTIONS", URL: "http://api/a", Header: http.Header{"Origin": {"http://app"}, "Access-Control-Request-Method": {"PUT"}}}
	if r := s.Answer(preflight); r == nil || r.Header.Get("Access-Control-Max-Age") != "0" {
		t.Fatalf("the preflight got %+v", r)
	}
	r := s.Answer(cdp.Request{Method: "PUT", URL: "http://api/a", Header: from})
	if r == nil || r.Status != 500 || r.Header.Get("Cache-Control") != "no-store" || r.Header.Get("Access-Control-Allow-Origin") != "http://app" {
		t.Fatalf("the request got %+v", r)
	}
	if s.Answer(preflight) != nil {
		t.Error("a rule that is spent still allows it")
	}
}

// devTools has what Chrome's DevTools writes: pseudo-headers, a 304 with its body, a failure, and a body that it had lost.
const devTools = "\ufeff" + `{"log": {"entries": [
	{"request": {"method": "GET", "url": "http://a/x#top"}, "response": {"status": 304, "_error": null, "content": {"size": 2, "mimeType": "text/css", "text": "aGk=", "encoding": "base64"},
		"headers": [{"name": ":status", "value": "304"}, {"name": "content-encoding", "value": "br"}, {"name": "set-cookie", "value": "a=1"}]}},
	{"request": {"method": "POST", "url": "http://a/q", "postData": {"text": "1"}}, "response": {"status": 200, "content": {"text": "one"}}},
	{"request": {"method": "POST", "url": "http://a/q", "postData": {"text": "2"}}, "response": {"status": 200, "content": {"text": "two"}}},
	{"request": {"method": "GET", "url": "http://a/failed"}, "response": {"status": 0, "content": {}}},
	{"request": {"method": "GET", "url": "http://a/lost"}, "response": {"status": 200, "content": {"size": 9}}}]}}`

func TestAnArchiveAnswersOnlyWhatItHoldsWhole(t *testing.T) {
	entries, err := har.Read(strings.NewReader(devTools))
	if err != nil {
		t.Fatal(err)
	}
	archive, _ := NewArchive(entries, nil)
	s := NewSet([]Rule{{Archive: archive}}, nil)
	if r := s.Answer(cdp.Request{Method: "GET", URL: "http://a/x"}); r.Status != 200 || string(r.Body) != "hi" || len(r.Header) != 2 {
		t.Errorf("got %+v", r)
	}
	for sent, want := range map[string]string{"2": "two", "1": "one"} {
		if r := s.Answer(cdp.Request{Method: "POST", URL: "http://a/q", Body: []byte(sent)}); string(r.Body) != want {
			t.Errorf("%s got %s", sent, r.Body)
		}
	}
	if s.Answer(cdp.Request{Method: "GET", URL: "http://a/failed"}) != nil || s.Answer(cdp.Request{Method: "GET", URL: "http://a/lost"}) != nil || archive.Bodiless != 1 {
		t.Error("an answer was made up")
	}
}

func TestWithNoScriptsOnlyDataIsAnswered(t *testing.T) {
	refusal := errors.New("no scripts")
	for _, c := range []struct {
		kind    network.ResourceType
		header  http.Header
		body    string
		refused bool
	}{
		{"Script", http.Header{"Content-Type": {"text/plain"}}, "run()", true},
		{"Other", http.Header{"Location": {"http://b/x.js"}}, "", true},
		{"Document", nil, "<script>run()</script>", true},
		{"Fetch", http.Header{"Content-Type": {"text/html"}}, "<script>run()</script>", true},
		{"Fetch", http.Header{"Content-Type": {"application/json"}}, "{}", false},
		{"Script", nil, "", false},
	} {
		s := NewSet([]Rule{{Response: cdp.Response{Status: 200, Header: c.header, Body: []byte(c.body)}}}, refusal)
		if r := s.Answer(cdp.Request{Method: "GET", URL: "http://a/x", Type: c.kind}); r.Abort != c.refused || errors.Is(r.Refusal, refusal) != c.refused {
			t.Errorf("%v got %+v", c, r)
		}
	}
}

func TestOnlyAMaskedCredentialStandsForAny(t *testing.T) {
	entries := make([]har.Entry, 2)
	for i, url := range []string{"http://a/real?apikey=Qzx7w9", "http://a/masked?apikey=[masked:3fa2]"} {
		entries[i].Request.Method, entries[i].Request.URL, entries[i].Response.Status = "GET", har.Strict(url), http.StatusNoContent
	}
	archive, err := NewArchive(entries, nil)
	if err != nil {
		t.Fatal(err)
	}
	for url, want := range map[string]bool{"real?apikey=Qzx7w9": true, "real?apikey=other1": false, "masked?apikey=other1": true, "masked?b=1": false} {
		if archive.has("GET", "http://a/"+url) != want {
			t.Errorf("%s: got %t", url, !want)
		}
	}
}

func archiveOf(t *testing.T, entries string) *Archive {
	t.Helper()
	read, err := har.Read(strings.NewReader(`{"log": {"entries": [` + entries + `]}}`))
	if err != nil {
		t.Fatal(err)
	}
	archive, err := NewArchive(read, func(name string) ([]byte, error) { return []byte("in " + name), nil })
	if err != nil {
		t.Fatal(err)
	}
	return archive
}

func posted(path, postData, answer string) string {
	return `{"request": {"method": "POST", "url": "http://a/` + path + `", "bodySize": 1.0, "postData": ` + postData +
		`}, "response": {"status": 200.0, "content": {"text": "` + answer + `"}}}`
}

func TestAnArchiveAnswersOnlyTheSameBodyAndLetsNoWriteThrough(t *testing.T) {
	archive := archiveOf(t, strings.Join([]string{
		posted("graphql", `{"text": "{\"query\": \"{orders}\", \"variables\": {\"id\": 9007199254740993}}"}`, "orders"),
		posted("graphql", `{"text": "{\"query\": \"{users}\"}"}`, "users"),
		posted("file", `{"text": "", "_file": "sent.bin"}`, "attached"),
		posted("form", `{"params": [{"name": "q", "value": "a b"}]}`, "form"),
		posted("login", `{"text": "{\"p\": \"[secret:password]\", \"csrf\": \"Qzx7w9Qzx7\"}"}`, "in"),
		posted("plain", `{"text": "password=right&csrf=Qzx7w9Qzx7"}`, "welcome"),
		posted("lost", `null`, "any"),
	}, ","))
	s := NewSet([]Rule{{Archive: archive}, {URL: "/allowed"}}, nil)
	for request, want := range map[string]string{
		`POST a/graphql {"variables":{"id":9007199254740993},"query":"{orders}"}`: "orders",
		`POST a/graphql {"variables":{"id":9007199254740992},"query":"{orders}"}`: "server",
		`POST a/graphql {"query":"{users}"}`:                                      "users",
		`POST a/graphql {"query":"{invoices}"}`:                                   "server",
		`POST a/graphql {"query":"mutation{pay}"}`:                                "refused",
		`POST a/file in sent.bin`:                                                 "attached",
		`POST a/form q=a+b`:                                                       "form",
		`POST a/login {"p":"h&\"rse","csrf":"Another123"}`:                        "in",
		`POST a/login {"p":"horse","q":"more","csrf":"Another123"}`:               "refused",
		`POST a/plain password=right&csrf=Another123`:                             "welcome",
		`POST a/plain password=wrong&csrf=Qzx7w9Qzx7`:                             "refused",
		`POST a/lost x`:         "refused",
		`DELETE a/orders/1 `:    "refused",
		`DELETE a/allowed `:     "server",
		`DELETE a:81/orders/1 `: "server",
		`GET a/orders/1 `:       "server",
	} {
		parts, got := strings.SplitN(request, " ", 3), "server"
		r := s.Answer(cdp.Request{Method: parts[0], URL: "http://" + parts[1], Body: []byte(parts[2]), Header: http.Header{"Content-Type": {"application/json"}}})
		if r != nil && r.Abort && r.Refusal != nil {
			got = "refused"
		} else if r != nil && r.Status != 0 {
			got = string(r.Body)
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", request, got, want)
		}
	}
}

func TestATextIsPlayedBackInItsCharacterSet(t *testing.T) {
	archive := archiveOf(t, `{"request": {"method": "GET", "url": "http://a/"}, "response": {"status": 200, "content": {"mimeType": "text/plain; charset=Shift_JIS", "text": "日本"}}}`)
	if r := archive.next(cdp.Request{Method: "GET", URL: "http://a/"}); string(r.Body) != "\x93\xfa\x96\x7b" {
		t.Errorf("got %x", r.Body)
	}
}
