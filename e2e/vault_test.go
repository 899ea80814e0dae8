package e2e

import "testing"

func TestASecretsCommandEndsWithTheBroker(t *testing.T) {
	w := newWorld(t)
	w.program("hangs", "sleep 601 & wait")
	w.program("unlocks", "sleep 602 >/dev/null & echo 481516")
	w.settings(`{"secrets": {"hangs": {"hosts": ["127.0.0.1"], "command": ["hangs"]},
		"unlocks": {"hosts": ["127.0.0.1"], "command": ["unlocks"]}}}`)
	running := func(command string) []int { return w.pids(func(c string) bool { return c == command }) }
	a := w.routed("a")
	a.open(w.page(`<input aria-label=Code>`))
	a.do("fill", secret("Code", "unlocks"))
	filling := a.start("fill", secret("Code", "hangs"))
	w.eventually("both commands' children", func() bool { return len(running("sleep 601")) == 1 && len(running("sleep 602")) == 1 })
	w.kill(w.status().Broker.PID)
	w.coded("BROKER_LOST", <-filling)
	w.eventually("the command to end", func() bool { return len(running("sleep 601")) == 0 })
	agents := running("sleep 602") // what a password manager leaves running is not ours to end
	w.equal(len(agents), 1)
	for _, pid := range agents {
		w.kill(pid)
	}
	w.cli("stop")
}
