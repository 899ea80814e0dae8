package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
)

// field is one of a form's fields, and what to put in it.
type field struct{ role, label, value string }

var signInFields = []field{{"textbox", "Email", "ada@example.com"}, {"textbox", "Password", "correct horse"}}

var longFields = func() (fields []field) {
	for _, party := range []string{"Billing", "Shipping"} {
		for _, label := range []string{"name", "company", "street", "city", "postcode", "phone", "email", "notes"} {
			fields = append(fields, field{"textbox", party + " " + label, "Some " + label})
		}
		fields = append(fields, field{"combobox", party + " country", "Norway"}, field{"checkbox", party + " updates", "true"})
	}
	return fields
}()

const settings = `{
  "server": {
    "host": "localhost",
    "timeout": 30
  },
  "verbose": false
}`

// site serves the pages, and keeps the last form that was sent.
type site struct {
	*httptest.Server
	sent atomic.Pointer[url.Values]
}

func newSite() *site {
	s, mux := new(site), http.NewServeMux()
	page := func(path, title string, body func(*http.Request) string) {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			_, _ = fmt.Fprintf(w, `<!doctype html><link rel=icon href="data:,"><title>%s</title><header><nav>%s</nav></header><main><h1>%[1]s</h1>%[3]s</main><footer>%[2]s</footer>`,
				title, repeat(6, `<a href="/section/#">Section #</a> `), body(r))
		})
	}
	fixed := func(body string) func(*http.Request) string { return func(*http.Request) string { return body } }
	page("/signin", "Sign in", fixed(form(signInFields)))
	page("/form", "Checkout", func(r *http.Request) string {
		others, _ := strconv.Atoi(r.FormValue("others"))
		return form(longFields) + repeat(others/2, `<p><a href="/item/#">Item #</a></p>`)
	})
	page("/done", "Thank you", func(r *http.Request) string {
		_ = r.ParseForm()
		s.sent.Store(&r.PostForm)
		return ""
	})
	page("/table", "Orders", func(r *http.Request) string {
		rows, _ := strconv.Atoi(r.FormValue("rows"))
		return "<table><tr><th>Order<th>Customer<th>Tracking<th>Action" + repeat(rows, "<tr><td>ORD-#<td>Customer #<td>TRK#X<td><button>Ship</button>") + "</table>"
	})
	page("/article", "On tides", fixed("<article>"+repeat(12, "<h2>Part #</h2><p>"+strings.Repeat("The moon pulls the sea into two bulges, and the earth turns beneath them. ", 5)+
		`See <a href="/tables/#">table #</a>.</p>`)+"<p>The highest tide is in the Bay of Fundy.</p></article>"))
	page("/broken", "Cart", fixed(`<script>console.log('loading'); console.info('cart v2'); null.total</script>`))
	page("/editor", "Configuration", fixed(`<link rel=stylesheet href=/codemirror/lib/codemirror.css><script src=/codemirror/lib/codemirror.js></script>
		<script src=/codemirror/mode/javascript/javascript.js></script><form method=post action=/done><textarea name=Settings id=area>`+settings+`</textarea>
		<button>Save</button></form><script>CodeMirror.fromTextArea(area, {mode: "application/json", screenReaderLabel: "Settings"})</script>`))
	mux.Handle("/codemirror/", http.FileServer(http.Dir("tools/bench/node_modules")))
	page("/report", "Report", fixed(`<button onclick="fetch('/export', {method: 'POST'}).then(r => r.json()).then(job => location = job.file.url)">Export</button>`))
	mux.HandleFunc("/export", func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "{}", http.StatusInternalServerError) })
	page("/widgets", "Settings", fixed(repeat(60, `<section aria-label="Rule #"><h2>Rule #</h2><p>What rule # does.</p>
		<label>Name # <input value="rule-#"></label><label><input type=checkbox checked> Enabled #</label>
		<label>Level # <select><option>Low<option>Medium<option>High</select></label>
		<div role=tablist><button role=tab aria-selected=true>Basic</button><button role=tab>Advanced</button></div>
		<input type=range aria-label="Weight #"><button>Save #</button><a href="/help/#">Help</a></section>`)))
	page("/animation", "Animation", fixed(animation))
	page("/small", "Small", fixed(`<input aria-label=Name autofocus><button onclick="count.textContent++">Go</button><output id=count>0</output>
		<a href=/file>File</a><a href=/broken target=_blank rel=noopener>Away</a>`))
	mux.HandleFunc("/file", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Disposition", "attachment") })
	mux.HandleFunc("/go_spec.html", func(w http.ResponseWriter, r *http.Request) {
		root := strings.TrimSpace(string(must(exec.Command("go", "env", "GOROOT").Output())))
		http.ServeFile(w, r, filepath.Join(root, "doc", "go_spec.html"))
	})
	s.Server = httptest.NewServer(mux)
	return s
}

// repeat writes a template n times, with its number in place of each #.
func repeat(n int, template string) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(strings.ReplaceAll(template, "#", strconv.Itoa(i+1)))
	}
	return b.String()
}

func form(fields []field) string {
	var b strings.Builder
	for _, f := range fields {
		control := map[string]string{
			"textbox":  `<input name="%s">`,
			"combobox": `<select name="%s"><option>Denmark<option>Finland<option>Iceland<option>Norway<option>Sweden</select>`,
			"checkbox": `<input type=checkbox value=true name="%s">`,
		}[f.role]
		fmt.Fprintf(&b, "<p><label>%s "+control+"</label>", f.label, f.label)
	}
	return "<form method=post action=/done>" + b.String() + "<button>Continue</button></form>"
}

// received reports whether the last form held exactly these values, and forgets it.
func (s *site) received(fields []field) bool {
	sent := s.sent.Swap(nil)
	return sent != nil && !slices.ContainsFunc(fields, func(f field) bool { return strings.ReplaceAll(sent.Get(f.label), "\r", "") != f.value })
}
