// Command demo shows the main job with no model: two agents, each through an
// adapter of its own, share one login and keep their own tabs. One then finds a layout fault, and saves the check.
//
// It uses a throwaway profile and never touches the user's. The browser has a window if there is a display.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

func main() {
	bin := flag.String("bin", "bin", "the directory that holds the built programs")
	output := flag.String("output", "demo-output", "where to save its files, relative to the working directory")
	serve := flag.String("serve", "", "only serve the sample shop, at an address such as localhost:8123")
	flag.Parse()
	err := writeStyles(*output, "width: 480px")
	if err == nil && *serve != "" {
		fmt.Printf("The shop is at http://%s/orders. Any e-mail address and password sign you in.\n", *serve)
		err = http.ListenAndServe(*serve, site(*output))
	} else if err == nil {
		err = run(*bin, *output)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(bin, output string) error {
	home, err := os.MkdirTemp("", "demo-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(home) }()
	shop := httptest.NewServer(site(output))
	defer shop.Close()

	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(bin, name), args...)
		cmd.Env = append(os.Environ(), config.Prefix+"HOME="+home, config.Prefix+"PROFILE=")
		if runtime.GOOS == "linux" && os.Getenv("DISPLAY") == "" && os.Getenv("WAYLAND_DISPLAY") == "" {
			cmd.Env = append(cmd.Env, config.Prefix+"HEADLESS=true")
		}
		return cmd
	}
	defer func() { _ = command("opencode-browser", "stop").Run() }()

	d := &demo{ctx: context.Background()}
	a, b := d.connect("A", command("opencode-browser-mcp")), d.connect("B", command("opencode-browser-mcp"))
	defer a.leave()
	defer b.leave()
	play(d, a, b, shop.URL, output)
	develop(d, b, shop.URL, output)
	d.say("The flow replays with no model: it fails now, and passes once that line is changed.")
	replay := func(want string) {
		d.run(command("opencode-browser", "run", filepath.Join(output, "layout.json")), want)
	}
	replay("overflows the page")
	d.err = cmp.Or(d.err, writeStyles(output, "max-width: 480px"))
	replay("1 passed")
	return d.err
}

func play(d *demo, a, b *agent, shop, output string) {
	d.say("Agent A signs in, and opens a second tab.")
	a.call("navigate_page", args{"url": shop + "/orders"}, `"Sign in"`)
	form := a.call("take_snapshot", nil, "button")
	a.call("fill_form", args{"elements": []args{
		{"uid": uid(form, `textbox "Email"`), "value": "user@example.com"},
		{"uid": uid(form, `textbox "Password"`), "value": "demo"},
	}}, "Filled")
	a.call("click", args{"uid": uid(form, "button")}, `"Orders"`)
	a.call("new_page", args{"url": shop + "/orders"}, `t2 "Orders"`)

	d.say("Agent B, another process, is signed in already.")
	b.call("navigate_page", args{"url": shop + "/invoices"}, `t1 "Invoices"`)
	b.call("take_snapshot", nil, "Signed in as user@example.com")

	d.say("B sees only its own tab, and cannot touch A's.")
	b.call("list_pages", nil, `^t1 "Invoices".*$`)
	b.call("close_page", args{"page": "t2"}, "^PAGE_NOT_FOUND")
	a.call("list_pages", nil, `^t1 "Orders".*\nt2 "Orders".*$`)

	d.say("Each saves a screenshot of its own tab.")
	a.call("take_screenshot", args{"filePath": filepath.Join(output, "agent-a.png"), "overwrite": true}, "^Saved")
	b.call("take_screenshot", args{"filePath": filepath.Join(output, "agent-b.png"), "overwrite": true}, "^Saved")
}

func develop(d *demo, a *agent, shop, output string) {
	d.say("B checks the cart on a phone, finds the line behind the fault, and saves the check as a flow.")
	a.call("navigate_page", args{"url": shop + "/cart"}, `"Cart"`)
	faults := a.call("check_layout", args{"widths": []int{375, 1280}}, "overflows the page")
	a.call("inspect", args{"uid": uid(faults, "<p.total>")}, `width: 480px \} \S*cart.css:2`)
	a.call("export_flow", args{"filePath": filepath.Join(output, "layout.json"), "overwrite": true}, "1 assertion")
}

// uid finds an element in a snapshot, as a model would.
func uid(snapshot, element string) string {
	if match := regexp.MustCompile(`\[(e\d+)\] ` + element).FindStringSubmatch(snapshot); match != nil {
		return match[1]
	}
	return ""
}
