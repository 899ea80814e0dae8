//go:build slow

// These tests wait out one of the product's longer timers, or repeat something many times.

package e2e

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
)

func TestSlowASuspendedBrokerIsReported(t *testing.T) {
	w := newHeadless(t)
	a := w.agent()
	a.open(w.url + "/account")
	resume := w.suspend(w.status().Broker.PID)
	w.contains(a.fails("BROKER_LOST", "list_pages", nil), "does not answer")
	resume()
	w.equal(a.eval("document.title"), "Signed out")
}

func TestSlowAVisibleBrowserThatAnswersLateIsAdoptedThen(t *testing.T) {
	w := newHeadless(t, "STARTUP_SECONDS=10")
	w.display()
	a := w.routed("a")
	a.open(w.page(`<title>Kept</title>`))
	browser := w.status().Browser.PID
	resume := w.suspend(browser)
	w.contains(a.fails("TIMEOUT", "take_snapshot", nil), "the browser does not answer", "stop --force")
	a.strand()
	a = w.routed("a")
	w.contains(a.fails("BROWSER_LOST", "list_pages", nil), strconv.Itoa(browser), "stop --force")
	resume()
	w.equal(a.evalIn("t1", "document.title"), "Kept")

	a.strand()
	w.suspend(browser)
	w.contains(w.cli("stop"), "stays open")
	w.equal(w.cli("stop", "--force"), "Stopped.\n")
	w.equal(w.count(isBrowser), 0)
	w.contains(w.routed("a").do("list_pages", nil), "your tabs are gone: t1")
}

func TestSlowFiftySessionsLeaveNoTrace(t *testing.T) {
	w := newHeadless(t)
	w.personal()
	keeper := w.routed("keeper")
	keeper.open(w.url + "/account")
	broker := w.status().Broker.PID
	census := func() string {
		descriptors, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", broker))
		return fmt.Sprint(len(descriptors), " descriptors, ", w.count(isWorker), " workers, ", len(w.person().tabs()), " tabs, ",
			len(w.person().browser().call("", "Target.getBrowserContexts", nil)["browserContextIds"].([]any)), " contexts")
	}
	var baseline string
	w.eventually("the broker to come to rest", func() bool {
		previous := baseline
		baseline = census()
		return baseline == previous
	})
	for i := range 50 {
		a := w.agent()
		if a.do("list_pages", nil); i%2 == 0 {
			a.do("new_page", args{"url": w.url + "/account", "isolatedContext": strings.Repeat("x", i%4)})
		}
		if i == 0 {
			a.do("set_logpoints", args{"logpoints": []string{}})
		}
		a.leave()
		w.eventually("the session to end", func() bool { return len(w.status().Sessions) == 1 })
	}
	poll(func() bool { return census() == baseline })
	w.equal(census(), baseline)
}
