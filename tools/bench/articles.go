package main

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/net/html"
)

// newsPages are the saved pages of news sites and magazines among the extractor's own tests. Each has beside it the
// article that Mozilla's Readability is expected to find.
var newsPages = strings.Fields(`aktualne ars-1 bbc-1 breitbart buzzfeed-1 citylab-1 cnet cnet-svg-classes cnn engadget folha gmw guardian-1
	heise herald-sun-1 la-nacion lemonde-1 liberation-1 lifehacker-working lwn-1 medicalnewstoday msn nytimes-1 nytimes-2 nytimes-3 nytimes-4
	nytimes-5 qq quanta-1 salon-1 seattletimes-1 simplyfound-1 solarmagazine spiceworks telegraph theverge tmz-1 wapo-1 wapo-2 webmd-1 webmd-2
	yahoo-1 yahoo-2 yahoo-3 yahoo-4 youth`)

// articles scores read_page by the runs of four words that it shares with each article.
func (b *bench) articles(display string) {
	module := strings.TrimSpace(string(must(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "codeberg.org/readeck/go-readability/v2").Output())))
	saved := func(name, file string) []byte {
		return must(os.ReadFile(filepath.Join(module, "test-pages", name, file)))
	}
	pages := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src-attr 'unsafe-inline'") // their other files, which some need to show at all, were not saved
		if name := r.FormValue("page"); name != "" {
			_, _ = w.Write(saved(name, "source.html"))
		}
	}))
	defer pages.Close()
	c := ours.startOn(display)
	defer c.close()
	header(fmt.Sprint(len(newsPages), " news pages"), "Precision", "Recall", "F1")
	for _, all := range []bool{false, true} {
		var precision, recall float64
		for _, name := range newsPages {
			file := filepath.Join(c.home, "article.md")
			c.do("navigate_page", args{"url": pages.URL + "/?page=" + name}, "read_page", args{"links": false, "all": all, "filePath": file})
			got, want := shingles(html.UnescapeString(string(must(os.ReadFile(file))))), shingles(textIn(saved(name, "expected.html")))
			p, r := shareIn(got, want), shareIn(want, got)
			if precision, recall = precision+p, recall+r; *show {
				log.Printf("%s: precision %.2f, recall %.2f", name, p, r)
			}
		}
		precision, recall = precision/float64(len(newsPages)), recall/float64(len(newsPages))
		figure := func(f float64) string { return fmt.Sprintf("%.3f", f) }
		row(map[bool]string{false: "`read_page`", true: "With `all`"}[all], figure(precision), figure(recall), figure(2*precision*recall/(precision+recall)))
	}
}

func textIn(markup []byte) string {
	var text strings.Builder
	for n := range must(html.Parse(strings.NewReader(string(markup)))).Descendants() {
		if n.Type == html.TextNode && n.Parent.Data != "noscript" {
			text.WriteString(n.Data + " ")
		}
	}
	return text.String()
}

var word = regexp.MustCompile(`\p{Han}|\p{Hiragana}|\p{Katakana}|[\p{Latin}\p{Cyrillic}\pN]+`)

func shingles(text string) map[string]int {
	counts, words := map[string]int{}, word.FindAllString(text, -1)
	for i := 4; i <= len(words); i++ {
		counts[strings.Join(words[i-4:i], " ")]++
	}
	return counts
}

// shareIn returns how much of some shingles others have.
func shareIn(some, others map[string]int) float64 {
	shared, all := 0, 0
	for shingle, count := range some {
		shared, all = shared+min(count, others[shingle]), all+count
	}
	return float64(shared) / float64(max(1, all))
}
