package main

import (
	"strconv"
	"strings"
)

// The peers have no way to set an editor's text as a user would, so they select the number and type over it.
var editTask = task{
	name: "Change a value in a code editor, and save", path: "/editor", answer: "/done",
	fields: []field{{label: "Settings", value: strings.Replace(settings, "30", "60", 1)}},
	plays: map[*tool]func(*client, string) string{
		ours: func(c *client, url string) string {
			seen := c.do("take_snapshot", args{"url": url, "filter": "interactive"})
			text := must(strconv.Unquote(find(`textbox "Settings" value=(".*")`, seen)))
			return c.do("fill", args{"uid": find(`\[(e\d+)\] textbox`, seen), "value": strings.Replace(text, "30", "60", 1)},
				"click", args{"uid": find(`\[(e\d+)\] button "Save`, seen)})
		},
		devtools: func(c *client, url string) string {
			c.open(c, url)
			seen := c.call("take_snapshot", args{"pageId": 1})
			c.call("click", args{"pageId": 1, "uid": find(`uid=(\S+) "30"`, seen), "dblClick": true})
			c.call("type_text", args{"pageId": 1, "text": "60"})
			return c.call("click", args{"pageId": 1, "uid": find(`uid=(\S+) button "Save`, seen)})
		},
		playwright: func(c *client, url string) string {
			find(`(timeout.*30)`, c.code("await page.goto('"+url+"');return page.locator('body').ariaSnapshot()"))
			return c.code("await page.locator('span:text-is(\"30\")').dblclick();await page.keyboard.type('60');await page.getByText('Save').click();return page.url()")
		},
		agentBrowser: func(c *client, url string) string {
			seen := c.batch([]string{"open", url}, []string{"snapshot", "-i"}, []string{"get", "text", "main"})
			find(`(timeout.*30)`, seen)
			number := []string{"click", "xpath=//span[.=30]"} // its dblclick selects nothing here
			return c.batch(number, number, []string{"keyboard", "type", "60"},
				[]string{"click", "@" + find(`button "Save[^[]*\[[^\]]*ref=(e\d+)`, seen)}, []string{"wait", "--url", "**/done"})
		},
	},
	bare: func(t *bare, url string) string {
		t.open(url)
		t.look()
		t.eval(`{const editor = document.querySelector('.CodeMirror').CodeMirror; editor.focus(); editor.execCommand('selectAll')}`)
		t.call("Input.insertText", args{"text": strings.Replace(settings, "30", "60", 1)})
		t.eval(`document.querySelector('.CodeMirror').CodeMirror.display.input.poll()`)
		return t.click("button", loaded)
	},
}

// The model knows the button's name, and not whether a script or a request is at fault.
var deadButtonTask = task{
	name: "Find out why a button does nothing", path: "/report", answer: `(?s)reading 'url'.*\b500\b|\b500\b.*reading 'url'`,
	plays: map[*tool]func(*client, string) string{
		ours: func(c *client, url string) string {
			return c.do("navigate_page", args{"url": url}, "click", args{"target": args{"name": "Export"}})
		},
		devtools: func(c *client, url string) string {
			c.open(c, url)
			c.call("click", args{"pageId": 1, "uid": find(`uid=(\S+) button "Export`, c.call("take_snapshot", args{"pageId": 1}))})
			return c.call("list_console_messages", args{"pageId": 1, "types": []string{"error"}})
		},
		playwright: func(c *client, url string) string {
			return c.code("await page.goto('" + url + "');await page.getByText('Export').click();await page.waitForTimeout(200);" +
				"return String([await page.pageErrors(),(await page.consoleMessages()).at(-1).text()])")
		},
		agentBrowser: func(c *client, url string) string {
			return c.shell([]string{"batch", "open " + url, "find text Export click", "wait 200", "network requests --status 500"}, []string{"errors", "--json"})
		},
	},
	bare: func(t *bare, url string) string {
		t.open(url)
		return t.click("button", "Runtime.exceptionThrown") + t.eval("0")
	},
}
