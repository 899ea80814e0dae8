// Package widgets serves the pages of other people's widgets in e2e/widgets, and finds what their trials name in a
// snapshot. The tests and the benchmark both use it.
package widgets

import (
	"fmt"
	"net/http"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Libraries are the pages that have trials.
var Libraries = []string{"antd", "mantine", "mui"}

// File is the name of the one that a trial uploads.
const File = "notes.txt"

// Build bundles the pages into a directory. The handler serves each at its name.
func Build(checkout, dir string) (http.Handler, error) {
	sources, _ := filepath.Glob(filepath.Join(checkout, "e2e", "widgets", "*.js"))
	flags := []string{"--bundle", "--minify", "--format=esm", "--loader:.ttf=dataurl", "--loader:.png=dataurl", "--outdir=" + dir}
	if out, err := exec.Command(filepath.Join(checkout, "e2e", "node_modules", ".bin", "esbuild"), append(sources, flags...)...).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w: %s", err, out)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := path.Base(r.URL.Path)
		if path.Ext(name) != "" {
			http.ServeFile(w, r, filepath.Join(dir, name))
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = fmt.Fprintf(w, `<!doctype html><link rel=stylesheet href=%q><script>held = {}</script><script type=module src=%q></script>`, name+".css", name+".js")
	}), nil
}

// Trial is the giving of a value to one widget. A page lists its own in the variable trials.
type Trial struct {
	Name  string
	Steps []Step
	// Want is the state that the widget must then have, as JSON.
	Want string
}

// Held is JavaScript for the state that the widget has, as JSON.
func (t Trial) Held() string { return fmt.Sprintf("JSON.stringify(held[%q]() ?? null)", t.Name) }

// Step is a fill, a click or an upload.
type Step struct {
	Verb, Name, Role string
	Nth              int
	Values           []string
	// Several says that the values are a list, though there may be one.
	Several bool
	// Drops are the options that are chosen at the start, and must not stay.
	Drops []string
}

// Line is a line of any tool's snapshot.
type Line struct {
	Ref, Role string
	// Native says that it is a select, whose options are listed though it is shut.
	Native, Expanded, ReadOnly bool
}

var (
	ref  = regexp.MustCompile(`\[(?:[^]]*ref=)?(\w*e\d+)]`)
	role = regexp.MustCompile(`^[\s'-]*(?:\[e\d+] )?(\w*)`)
	// controls are in the order in which they are preferred.
	controls = strings.Fields("combobox textbox searchbox spinbutton slider checkbox switch radio option menuitemcheckbox menuitem treeitem button gridcell group")
)

// In returns the line that a reader would take the step to mean. That is a control with its name, or the control
// after a label with its name, or else any line with its name.
func (s Step) In(snapshot string) (best Line, found bool) {
	var lines []Line
	var bestRank []int
	texts := strings.Split(strings.ToLower(snapshot), "\n")
	name := strings.ToLower(s.Name)
	for i, text := range texts {
		line, whole := lineOf(text), strings.Contains(text, `"`+name+`"`) || strings.HasSuffix(text, ": "+name)
		if !whole && !strings.Contains(ref.ReplaceAllString(text, ""), name) {
			continue
		}
		own := true
		for j := i + 1; s.Verb == "fill" && whole && !slices.Contains(controls, line.Role) && j < min(len(texts), i+6); j++ {
			if next := lineOf(texts[j]); slices.Contains(controls[:5], next.Role) {
				line, own = next, false
			}
		}
		line.Native = line.Role == "combobox" && own && i+1 < len(texts) && slices.Contains([]string{"option", "menulistpopup"}, lineOf(texts[i+1]).Role)
		if line.Ref == "" || s.Role != "" && line.Role != s.Role {
			continue
		}
		rank := []int{score(slices.Contains(controls, line.Role)), score(whole), score(own), -slices.Index(controls, line.Role)}
		if order := slices.Compare(rank, bestRank); order > 0 {
			lines, bestRank = []Line{line}, rank
		} else if order == 0 {
			lines = append(lines, line)
		}
	}
	if s.Nth >= len(lines) {
		return Line{}, false
	}
	return lines[s.Nth], true
}

// Option returns the last line with a label, if a list is open. A page adds its lists at its end.
func Option(label, snapshot string) (ref string, found bool) {
	named := regexp.MustCompile(`(?i)"((caret-down|expand|collapse) )?` + regexp.QuoteMeta(label) + `( right)?"|: ` + regexp.QuoteMeta(label) + `$`)
	for text := range strings.SplitSeq(snapshot, "\n") {
		if l := lineOf(text); l.Ref != "" && !slices.Contains(controls[:3], l.Role) && named.MatchString(text) {
			ref = l.Ref
		}
	}
	return ref, ref != "" && label != "" && open.MatchString(snapshot)
}

var open = regexp.MustCompile(`combobox.*(\[expanded]|expanded=true)|\blistbox\b`)

func lineOf(text string) (l Line) {
	if found := ref.FindStringSubmatch(text); found != nil {
		l.Ref = found[1]
	}
	l.Role = role.FindStringSubmatch(text)[1]
	l.Expanded, l.ReadOnly = open.MatchString(text), strings.Contains(text, "readonly")
	return l
}

func score(good bool) int {
	if good {
		return 1
	}
	return 0
}

// Call returns this project's action for the step, and its arguments.
func (s Step) Call(uid string) (action string, args any) {
	switch {
	case s.Verb == "upload":
		return "upload_file", map[string]any{"uid": uid, "filePaths": []string{File}}
	case s.Verb == "click":
		return "click", map[string]any{"uid": uid}
	case s.Several:
		return "fill", map[string]any{"uid": uid, "values": s.Values}
	}
	return "fill", map[string]any{"uid": uid, "value": s.Values[0]}
}
