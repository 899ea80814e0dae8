//go:build slow

package e2e

import (
	"encoding/json"
	"image"
	"os"
	"path/filepath"
	"testing"
)

func TestSlowANodeInNodeREDEndsWhereItIsDragged(t *testing.T) {
	w := newWorld(t)
	dir := w.mkdir("node-red")
	w.write(filepath.Join(dir, "flows.json"), `[{"id":"flow","type":"tab","label":"Flow"},
		{"id":"a","z":"flow","type":"debug","name":"Alpha","x":150,"y":100},{"id":"b","z":"flow","type":"debug","name":"Beta","x":350,"y":400}]`)
	a := w.agent()
	a.open(w.serveApp(dir, "node-red --userDir . --port $PORT --no-telemetry -D uiHost=127.0.0.1 -D externalModules.palette.allowInstall=false flows.json"))
	a.do("wait_for", args{"text": "Welcome to Node-RED", "timeout": patience.Milliseconds()})
	alpha, beta := a.uid(`generic "Alpha"`), a.uid(`generic "Beta"`)
	liesAt := func(name string, want image.Point) {
		t.Helper()
		var got image.Point
		w.must(json.Unmarshal([]byte(a.eval(`RED.nodes.filterNodes({}).filter(n => n.name == "`+name+`").map(({x, y}) => ({x, y}))[0]`)), &got))
		if halfCell := image.Rect(-10, -10, 11, 11); !got.Sub(want).In(halfCell) { // it snaps to a grid
			t.Errorf("%s is at %v, not at %v", name, got, want)
		}
	}

	move := args{"from_uid": alpha, "by": args{"x": 100, "y": 120}}
	a.contains(a.fails("ACTION_FAILED", "drag", move), "covered")
	liesAt("Alpha", image.Pt(150, 100))
	a.do("press_key", args{"key": "Escape"}) // ends the tour that covers it

	a.match(`^(Dragged\.)\n`, a.do("drag", move))
	liesAt("Alpha", image.Pt(250, 220))
	a.match(`^(Dragged\.)(\n|$)`, a.do("drag", args{"from_uid": alpha, "to_uid": beta}))
	liesAt("Alpha", image.Pt(350, 400))
	liesAt("Beta", image.Pt(350, 400))

	a.contains(a.do("drag", args{"from_uid": a.uid(`generic "comment"`), "by": args{"x": 300, "y": -100}}), `generic "comment" clickable`)
	a.equal(a.eval(`RED.nodes.filterNodes({type: "comment"}).length`), "1") // one copy from the palette
}

func TestSlowJupyterLabsTerminalGetsEachTextOnce(t *testing.T) {
	w := newWorld(t)
	dir := w.mkdir("notebooks")
	a := w.agent()
	a.open(w.serveApp(dir, "jupyter-lab --no-browser --allow-root --ip 127.0.0.1 --port $PORT --IdentityProvider.token= "+
		"--LabApp.news_url=None --LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate --LabApp.extension_manager=readonly"))
	launcher := args{"role": "button", "name": "Terminal", "exact": true}
	a.do("wait_for", args{"target": launcher, "timeout": patience.Milliseconds()})
	a.do("click", args{"target": launcher})
	a.do("wait_for", args{"text": "Terminal 1", "timeout": patience.Milliseconds()})
	wrote := func(want string) {
		t.Helper()
		w.eventually(want, func() bool {
			got, _ := os.ReadFile(filepath.Join(dir, "said"))
			return string(got) == want
		})
	}

	a.contains(a.do("fill", filling("Terminal input", "echo filled")), "take a screenshot")
	a.do("paste", args{"text": " pasted >>said"})
	a.do("press_key", args{"key": "Enter"})
	wrote("filled pasted\n")
	a.do("type_text", args{"text": `stty -echo; echo asked >>said; head -1 >>said`, "submitKey": "Enter"})
	wrote("filled pasted\nasked\n")
	a.do("type_text", args{"text": "Qzx7", "submitKey": "Enter"})
	wrote("filled pasted\nasked\nQzx7\n")
	for _, action := range []string{"take_snapshot", "read_page"} {
		a.contains(a.do(action, nil), "drawn as a picture; take a screenshot")
	}
}
