package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// replay records a flow of 30 steps, and times each of its two forms from a cold start to the command's end.
func (b *bench) replay() {
	c := ours.start()
	defer c.close()
	find := func(f field) args { return args{"role": f.role, "name": f.label} }
	submit := func(fields []field) {
		for _, f := range fields {
			c.do("fill", args{"target": find(f), "value": f.value})
		}
		c.do("click", args{"target": args{"selector": "form button"}}, "wait_for", args{"text": "Thank you"})
	}
	c.do("navigate_page", args{"url": b.site.URL + "/signin"})
	submit(signInFields)
	c.do("wait_for", args{"url": "/done"}, "navigate_page", args{"url": b.site.URL + "/form"}, "wait_for", args{"text": "Checkout"})
	submit(longFields)
	for _, name := range []string{"flow.json", "flow.spec.js"} {
		said := c.do("export_flow", args{"filePath": name, "all": true})
		check(strings.Contains(said, "30 step(s)"), "%s", said)
	}
	c.stop(c)

	config := fmt.Sprintf(`export default {testMatch: "flow.spec.js", reporter: "line", use: {launchOptions: {executablePath: %q, args: %s}}}`, chromium(), compact(flags()))
	check(os.WriteFile(filepath.Join(projectIn(c.home), "playwright.config.mjs"), []byte(config), 0o600) == nil, "cannot write the configuration")
	check(os.Symlink(path("tools/bench/node_modules"), filepath.Join(projectIn(c.home), "node_modules")) == nil, "cannot link the modules")
	run := func(cmd *exec.Cmd) time.Duration {
		cmd.Env = append(cmd.Env, "FLOW_PASSWORD="+signInFields[1].value)
		b.site.sent.Store(nil)
		took := timed(func() {
			out, err := cmd.CombinedOutput()
			check(err == nil, "%v: %s", err, out)
		})
		check(b.site.sent.Load() != nil && len(*b.site.sent.Load()) == len(longFields), "the form did not arrive whole")
		return took
	}
	var here, there []time.Duration
	for range *runs {
		here = append(here, run(ourCommand(path("bin"), c.home, "opencode-browser", "run", "flow.json")))
		c.stop(c)
		there = append(there, run(command(c.home, nil, "node", "node_modules/@playwright/test/cli.js", "test")))
	}
	header("A flow of 30 steps", "`opencode-browser run`", "@playwright/test", "Ratio")
	row("Wall time, with start-up", median(here), median(there), fmt.Sprintf("%.2f", median(here).Seconds()/median(there).Seconds()))
}
