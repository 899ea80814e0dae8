package main

import (
	"encoding/json"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/tools/widgets"
)

// hands are a tool's own verbs. Each reports whether the tool said that it had succeeded.
type hands struct {
	look     func(c *client) string
	evaluate func(c *client, expression string) string
	click    func(c *client, ref string) bool
	upload   func(c *client, ref string) bool
	// set gives a control one value, or all of a step's if takesLists says that it can.
	set        func(c *client, at widgets.Line, step widgets.Step) bool
	takesLists bool
}

func succeeded(_ string, ok bool) bool { return ok }

func isToggle(role string) bool { return role == "checkbox" || role == "switch" || role == "radio" }

var handsOf = map[*tool]hands{
	ours: {
		look: func(c *client) string { return c.do("take_snapshot", args{}) },
		evaluate: func(c *client, expression string) string {
			return c.do("evaluate_script", args{"function": "() => " + expression})
		},
		click:      func(c *client, ref string) bool { return c.tryStep(widgets.Step{Verb: "click"}, ref) },
		upload:     func(c *client, ref string) bool { return c.tryStep(widgets.Step{Verb: "upload"}, ref) },
		set:        func(c *client, at widgets.Line, step widgets.Step) bool { return c.tryStep(step, at.Ref) },
		takesLists: true,
	},
	playwright: {
		look: func(c *client) string { return c.call("browser_snapshot", args{}) },
		evaluate: func(c *client, expression string) string {
			return c.call("browser_evaluate", args{"function": "() => " + expression})
		},
		click: func(c *client, ref string) bool { return succeeded(c.try("browser_click", args{"target": ref})) },
		upload: func(c *client, ref string) bool {
			return succeeded(c.try("browser_click", args{"target": ref})) &&
				succeeded(c.try("browser_file_upload", args{"paths": []string{filepath.Join(projectIn(c.home), widgets.File)}}))
		},
		set: func(c *client, at widgets.Line, step widgets.Step) bool {
			fill := func(kind string) bool {
				return succeeded(c.try("browser_fill_form", args{"fields": []args{{"name": step.Name, "target": at.Ref, "type": kind, "value": step.Values[0]}}}))
			}
			if isToggle(at.Role) {
				return fill("checkbox")
			}
			if at.Native {
				return fill("combobox")
			}
			return fill("textbox")
		},
	},
	agentBrowser: {
		look:     func(c *client) string { return c.shell([]string{"snapshot"}) },
		evaluate: func(c *client, expression string) string { return c.shell([]string{"eval", expression}) },
		click:    func(c *client, ref string) bool { return succeeded(c.tryShell("click", "@"+ref)) },
		upload: func(c *client, ref string) bool {
			return succeeded(c.tryShell("upload", "@"+ref, filepath.Join(projectIn(c.home), widgets.File)))
		},
		set: func(c *client, at widgets.Line, step widgets.Step) bool {
			if isToggle(at.Role) {
				return succeeded(c.tryShell("check", "@"+at.Ref))
			}
			return succeeded(c.tryShell(map[bool]string{true: "select", false: "fill"}[at.Native], "@"+at.Ref, step.Values[0]))
		},
	},
}

func (c *client) tryStep(step widgets.Step, uid string) bool {
	action, arguments := step.Call(uid)
	return succeeded(c.try("dispatch", args{"action": action, "args": arguments}))
}

// reaction is how long a page gets before it is looked at. A model takes longer.
const reaction = 400 * time.Millisecond

// standIn plays a trial as a model would that has only the snapshot, and no knowledge of the library.
type standIn struct {
	hands
	*client
}

// take reports whether the tool's replies said that the step was done.
func (s standIn) take(step widgets.Step) bool {
	time.Sleep(reaction)
	at, found := step.In(s.look(s.client))
	switch {
	case !found:
		return false
	case step.Verb == "click":
		return s.click(s.client, at.Ref)
	case step.Verb == "upload":
		return s.upload(s.client, at.Ref)
	case s.takesLists:
		return s.set(s.client, at, step)
	}
	for _, value := range slices.Concat(step.Values, step.Drops) { // to choose an option again takes it away
		one := step
		if one.Values = []string{value}; !s.give(one) {
			return false
		}
	}
	return true
}

// give opens a drop-down and clicks the option. Failing that it uses the tool's verb for a value, and clicks any option
// which that brings up.
func (s standIn) give(step widgets.Step) bool {
	before := s.look(s.client)
	at, found := step.In(before)
	if !found {
		return false
	}
	if (at.Role == "combobox" && !at.Native || at.ReadOnly) && (at.Expanded || s.click(s.client, at.Ref)) {
		if done, offered := s.choose(step.Values[0]); offered {
			return done
		}
	}
	if !s.set(s.client, at, step) {
		return isToggle(at.Role) && s.click(s.client, at.Ref)
	}
	done, offered := s.choose(step.Values[0])
	return done || !offered
}

// choose clicks each part of a path in an open list.
func (s standIn) choose(value string) (done, offered bool) {
	for label := range strings.SplitSeq(value, " / ") {
		time.Sleep(reaction)
		option, found := widgets.Option(label, s.look(s.client))
		if !found {
			return false, offered
		}
		done, offered = s.click(s.client, option), true
	}
	return done, offered
}

// json returns the value of an expression, whatever the tool has written around it.
func (s standIn) json(expression string) string {
	return strings.Trim(must(strconv.Unquote(find(`("«.*»")`, s.evaluate(s.client, `'«' + `+expression+` + '»'`)))), "«»")
}

// widgets counts, for each library, the trials that end right and those that end wrong though no reply said so.
func (b *bench) widgets(display string) {
	pages, stop := serveWidgets()
	defer stop()
	header(slices.Concat([]any{"Right / claimed and wrong"}, anys(widgets.Libraries), []any{"Share that ends right", "Share that claims success and is wrong"})...)
	for _, t := range tools {
		if h, ok := handsOf[t]; ok {
			c := t.startOn(display)
			row(standIn{h, c}.playAll(pages)...)
			c.close()
		}
	}
}

func serveWidgets() (url string, stop func()) {
	dir := must(os.MkdirTemp("", "bench-widgets-"))
	pages := httptest.NewServer(must(widgets.Build(path("."), dir)))
	return pages.URL, func() {
		pages.Close()
		_ = os.RemoveAll(dir)
	}
}

func anys(texts []string) (all []any) {
	for _, text := range texts {
		all = append(all, text)
	}
	return all
}

func (s standIn) playAll(site string) []any {
	check(os.WriteFile(filepath.Join(projectIn(s.home), widgets.File), []byte("notes"), 0o600) == nil, "cannot write in %s", s.home)
	cells, all, right, deceived := []any{s.name}, 0, 0, 0
	for _, library := range widgets.Libraries {
		var trials []widgets.Trial
		s.open(s.client, site+"/"+library)
		check(json.Unmarshal([]byte(s.json("JSON.stringify(trials)")), &trials) == nil, "%s has no trials", library)
		rightBefore, deceivedBefore := right, deceived
		for _, trial := range trials {
			s.open(s.client, site+"/"+library)
			claimed := !slices.ContainsFunc(trial.Steps, func(step widgets.Step) bool { return !s.take(step) })
			s.json("document.activeElement.blur()") // as whatever came next would
			time.Sleep(reaction)
			if held := s.json(trial.Held()); held == trial.Want {
				right++
			} else if log.Printf("%s: %s of %s holds %s; claimed: %t", s.name, trial.Name, library, held, claimed); claimed {
				deceived++
			}
		}
		all += len(trials)
		cells = append(cells, fmt.Sprintf("%d of %d / %d", right-rightBefore, len(trials), deceived-deceivedBefore))
	}
	share := func(n int) string { return fmt.Sprintf("%.0f%%", 100*float64(n)/float64(all)) }
	return append(cells, share(right), share(deceived))
}
