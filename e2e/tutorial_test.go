package e2e

import (
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// commandBlock matches the commands of a guide that are to be run, and the lines of their output that it shows.
var commandBlock = regexp.MustCompile("(?s)```sh\n(.*?)```(?:\n\n```\n(.*?)```)?")

func TestTheGuidesCommandsWork(t *testing.T) {
	w := newWorld(t)
	demo, address := filepath.Join(w.dir, "demo"), "localhost:"+freePort(w)
	w.must(exec.Command("go", "build", "-o", demo, module+"tools/demo").Run())
	w.spawn(w.command(demo, "-serve", address))
	w.eventually("the shop", func() bool {
		response, err := http.Get("http://" + address + "/orders")
		return err == nil && response.Body.Close() == nil
	})
	w.env["PATH"] = filepath.Join(install, "bin") + ":" + w.env["PATH"]
	follow := func(guide string) {
		blocks := commandBlock.FindAllStringSubmatch(strings.ReplaceAll(guide, "localhost:8123", address), -1)
		w.equal(len(blocks) > 3, true)
		for _, block := range blocks {
			out, err := w.command("sh", "-ec", block[1]).CombinedOutput()
			if err != nil {
				w.Fatalf("%s%v\n%s", block[1], err, out)
			}
			for line := range strings.Lines(block[2]) {
				w.contains(string(out), strings.TrimSpace(line))
			}
		}
	}
	follow(w.read(filepath.Join(repo, "docs", "tutorial.md")))
	w.lacks(w.read(filepath.Join(w.project, "ada.html"))+w.journal(), "opensesame")
	follow(w.cli("skill"))
	w.cli("stop")
}
