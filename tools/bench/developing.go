package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// counter is a React app with a button of MUI's, whose click changes a count.
const counter = `import { useState } from "react";
import { createRoot } from "react-dom/client";
import { Button } from "@mui/material";
function Counter() {
  const [count, setCount] = useState(0);
  return <><Button disableRipple onClick={() => setCount(count + 1)}>Go</Button><output>{count}</output></>;
}
createRoot(document.body.appendChild(document.createElement("div"))).render(<Counter />);
`

// developing times inspect beside a click on the same element, and check_layout on tables of several sizes.
func (b *bench) developing() {
	c := ours.start()
	defer c.close()
	project := projectIn(c.home)
	check(os.WriteFile(filepath.Join(project, "app.jsx"), []byte(counter), 0o600) == nil, "cannot write the app")
	check(os.WriteFile(filepath.Join(project, "index.html"), []byte("<!doctype html><body><script src=app.js></script>"), 0o600) == nil, "cannot write its page")
	build := exec.Command(path("e2e/node_modules/.bin/esbuild"), "app.jsx", "--bundle", "--sourcemap", "--jsx=automatic", "--jsx-dev", "--outfile=app.js")
	build.Dir, build.Env = project, append(os.Environ(), "NODE_PATH="+path("e2e/node_modules"))
	must(build.Output())
	app := httptest.NewServer(http.FileServer(http.Dir(project)))
	defer app.Close()

	button := args{"uid": find(`\[(e\d+)\] button`, c.do("navigate_page", args{"url": app.URL}, "wait_for", args{"text": "0"}, "take_snapshot", args{}))}
	inspect := func() { find(`(app.jsx:6 in Counter)`, c.do("inspect", button)) }
	first, later := timed(inspect), medianTime(3**runs, inspect)
	click := medianTime(3**runs, func() { c.do("click", button) })
	header("A button of MUI's, in a development build", "The first `inspect`", "Later ones", "A click", "Ratio")
	row("Time", first, later, click, ratio(later, click))

	fmt.Println()
	header("`check_layout` at one width", "Time", "For 1,000 rows")
	for _, rows := range []int{1000, 4000, 16_000} {
		c.open(c, fmt.Sprint(b.site.URL, "/table?rows=", rows))
		took := medianTime(longRuns, func() { find("(No layout fault)", c.do("check_layout", args{"widths": []int{1000}})) })
		row(fmt.Sprint(rows, " rows"), took, took*1000/time.Duration(rows))
	}
}
