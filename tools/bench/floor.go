package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
)

// bare is a tab that is driven by DevTools commands alone, with no check and no program between. No tool can be quicker.
type bare struct {
	commands *os.File
	messages *bufio.Reader
	session  string
	sent     int
}

type message struct {
	ID            int
	Method        string
	Result, Error json.RawMessage
}

// post sends a command and does not wait.
func (t *bare) post(method string, params args) {
	t.sent++
	command := args{"id": t.sent, "method": method, "params": params}
	if t.session != "" {
		command["sessionId"] = t.session
	}
	must(t.commands.WriteString(compact(command) + "\x00"))
}

// await returns all that the browser says until the last command's answer, or until an event if one is named.
func (t *bare) await(event string) string {
	var said strings.Builder
	for {
		var m message
		text := strings.TrimSuffix(must(t.messages.ReadString(0)), "\x00")
		check(json.Unmarshal([]byte(text), &m) == nil && m.Error == nil, "the browser said %.300s", text)
		said.WriteString(text)
		if m.Method == event && (event != "" || m.ID == t.sent) {
			return said.String()
		}
	}
}

func (t *bare) call(method string, params args) string {
	t.post(method, params)
	return t.await("")
}

func (t *bare) eval(expression string) string {
	return t.call("Runtime.evaluate", args{"expression": expression})
}

const loaded = "Page.loadEventFired"

func (t *bare) open(url string) string {
	t.post("Page.navigate", args{"url": url})
	return t.await(loaded)
}

func (t *bare) look() { t.call("Accessibility.getFullAXTree", args{}) }

// click returns what the browser says until an event.
func (t *bare) click(selector, until string) string {
	var x, y float64
	place := t.eval(`{const e = document.querySelector('` + selector + `'); e.scrollIntoView({block: "nearest"});
		const b = e.getBoundingClientRect(); (b.x + b.width / 2) + " " + (b.y + b.height / 2)}`)
	must(fmt.Sscan(find(`"value":"([\d. ]+)"`, place), &x, &y))
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		t.post("Input.dispatchMouseEvent", args{"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1})
	}
	return t.await(until)
}

func (t *bare) fillAndSend(url string, fields []field) string {
	t.open(url)
	t.look()
	for _, f := range fields {
		switch selector := `[name="` + f.label + `"]`; f.role {
		case "textbox":
			t.eval(`document.querySelector('` + selector + `').focus()`)
			t.call("Input.insertText", args{"text": f.value})
		case "combobox":
			t.eval(`document.querySelector('` + selector + `').value = "` + f.value + `"`)
		default:
			t.click(selector, "")
		}
	}
	return t.click("button", loaded)
}

func startBare(display string) (t *bare, stop func()) {
	home := must(os.MkdirTemp("/tmp", "bench-"))
	theirs, commands, err := os.Pipe()
	check(err == nil, "%v", err)
	messages, written, err := os.Pipe()
	check(err == nil, "%v", err)
	cmd := command(home, []string{"DISPLAY=" + display}, chromium(), append(flags(), "--remote-debugging-pipe", "--no-startup-window", "--allow-pre-commit-input")...)
	if cmd.ExtraFiles = []*os.File{theirs, written}; display == noDisplay {
		cmd.Args = append(cmd.Args, "--headless")
	}
	check(cmd.Start() == nil, "cannot start Chromium")
	stop = func() { _ = errors.Join(commands.Close(), cmd.Wait(), os.RemoveAll(home)) } // it exits at the end of its commands

	t = &bare{commands: commands, messages: bufio.NewReader(messages)}
	target := find(`"targetId":"(\w+)"`, t.call("Target.createTarget", args{"url": "about:blank"}))
	t.session = find(`"sessionId":"(\w+)"`, t.call("Target.attachToTarget", args{"targetId": target, "flatten": true}))
	for _, domain := range []string{"Page", "Runtime", "Log"} {
		t.call(domain+".enable", args{})
	}
	t.call("Emulation.setFocusEmulationEnabled", args{"enabled": true})
	return t, stop
}
