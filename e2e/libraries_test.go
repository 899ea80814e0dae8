//go:build slow

package e2e

import (
	"encoding/json"
	"flag"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/tools/widgets"
)

var onlyTrials = flag.String("trials", "", "play only the trials of widgets whose names match this")

// Each widget is set from the snapshot alone, and is then asked for its own state.
func TestSlowEveryInputOfThreeLibrariesTakesItsValue(t *testing.T) {
	cases := map[string]func(*agent){}
	for _, library := range widgets.Libraries {
		cases[library] = func(a *agent) {
			a.write(filepath.Join(a.project, widgets.File), "notes")
			a.openWidgets(library)
			var trials []widgets.Trial
			a.must(json.Unmarshal([]byte(a.eval("trials")), &trials))
			a.equal(len(trials) > 20, true)
			for _, trial := range trials {
				if regexp.MustCompile(*onlyTrials).MatchString(trial.Name) && !a.play(trial) {
					a.openWidgets(library)
				}
			}
		}
	}
	inOneBrowser(newShared(t), cases)
}

// play reports whether a trial went well.
func (a *agent) play(trial widgets.Trial) bool {
	var said reply
	for _, step := range trial.Steps {
		seen := a.do("take_snapshot", args{"find": step.Name})
		line, found := step.In(seen)
		if !found {
			a.Errorf("%s: no %q in\n%s", trial.Name, step.Name, seen)
			return false
		}
		if said = a.try(step.Call(line.Ref)); said.failed {
			break
		}
	}
	held := a.eval(trial.Held())
	if a.Logf("%s: %s", trial.Name, said.text); said.failed || held != trial.Want {
		a.Errorf("%s holds %s, not %s", trial.Name, held, trial.Want)
	}
	return !said.failed && held == trial.Want
}
