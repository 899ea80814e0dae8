package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Each command is work for the browser, and most are waited for, so their number is much of an action's time.
func TestAnActionSendsFewCommands(t *testing.T) {
	w := newWorld(t)
	log := filepath.Join(w.dir, "commands")
	w.set("EXECUTABLE=" + w.program("chromium-with-a-log", `exec bash -c 'exec chromium "$@" 3< <(exec setpriv --pdeathsig KILL tee `+log+` <&3)' bash "$@"`))
	a := w.agent()
	a.open(w.page(`<button onclick="out.textContent++">Go</button><input aria-label=Name><output id=out>0</output>`))
	button, field := a.uid("button"), a.uid("textbox")
	method := regexp.MustCompile(`"method":"([\w.]+)"`)
	for _, c := range []struct {
		action string
		args   func(round int) args
		most   int
	}{
		{"click", func(int) args { return args{"uid": button} }, 12},
		{"fill", func(round int) args { return args{"uid": field, "value": fmt.Sprint("name ", round)} }, 16},
		{"evaluate_script", func(int) args { return args{"function": "() => out.textContent"} }, 7},
	} {
		// The first round installs what later ones use, and a busy machine adds looks at whether the page responds. Nothing takes any away.
		var sent []string
		round := 0
		if !poll(func() bool {
			before := len(w.read(log))
			a.do(c.action, c.args(round))
			a.eventually("its last command", func() bool { return strings.Contains(w.read(log)[before:], "Runtime.releaseObjectGroup") })
			sent, round = nil, round+1
			for _, match := range method.FindAllStringSubmatch(w.read(log)[before:], -1) {
				sent = append(sent, match[1])
			}
			return len(sent) > 0 && len(sent) <= c.most
		}) {
			t.Errorf("%s sent %d commands, where %d are allowed: %v", c.action, len(sent), c.most, sent)
		}
	}
}
