package e2e

import (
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
		{"click", func(int) args { return args{"uid": button} }, 35},
		{"fill", func(round int) args { return args{"uid": field, "value": strings.Repeat("x", round+1)} }, 35},
		{"evaluate_script", func(int) args { return args{"function": "() => out.textContent"} }, 7},
	} {
		// The first round installs what later ones use, and a busy machine can add a look at whether the page responds.
		var fewest []string
		for round := range 5 {
			before := len(w.read(log))
			a.do(c.action, c.args(round))
			var sent []string
			for _, match := range method.FindAllStringSubmatch(w.read(log)[before:], -1) {
				if match[1] != "Runtime.releaseObjectGroup" { // which nobody waits for, so that it may be seen a round late
					sent = append(sent, match[1])
				}
			}
			if round == 0 || len(sent) < len(fewest) {
				fewest = sent
			}
		}
		if len(fewest) == 0 || len(fewest) > c.most {
			t.Errorf("%s sent %d commands, where %d are allowed: %v", c.action, len(fewest), c.most, fewest)
		}
	}
}
