package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// task is one job, done with each tool as well as that allows by a model that knows
// the goal and has not seen the page. It must look before it acts, and must act as a
// user would; it may read with any script.
type task struct {
	name, path string
	// answer is a pattern that must be in the last reply, and fields
	// must have reached the server.
	answer string
	fields []field
	plays  map[*tool]func(c *client, url string) string
	// bare does it with DevTools commands alone.
	bare func(t *bare, url string) string
}

// fieldsIn returns the arguments of fill_form for the fields in one of our snapshots.
func fieldsIn(snapshot string, fields []field) (elements [][]string) {
	for _, f := range fields {
		elements = append(elements, []string{find(`\[(e\d+)\] `+f.role+` "`+f.label, snapshot), f.value})
	}
	return elements
}

func formTask(name, path string, fields []field) task {
	return task{name: name, path: path, answer: "/done", fields: fields, plays: map[*tool]func(*client, string) string{
		ours: func(c *client, url string) string {
			seen := c.do("take_snapshot", args{"url": url, "filter": "interactive"})
			return c.do("fill_form", args{"elements": fieldsIn(seen, fields)}, "click", args{"uid": find(`\[(e\d+)\] button "Continue`, seen)})
		},
		devtools: func(c *client, url string) string {
			c.open(c, url)
			seen := c.call("take_snapshot", args{"pageId": 1})
			uid := func(role, name string) string { return find(`uid=(\S+) `+role+` "`+name, seen) }
			var elements []args
			for _, f := range fields {
				elements = append(elements, args{"uid": uid(f.role, f.label), "value": f.value})
			}
			c.call("fill_form", args{"pageId": 1, "elements": elements})
			return c.call("click", args{"pageId": 1, "uid": uid("button", "Continue")})
		},
		playwright: func(c *client, url string) string {
			c.code("await page.goto('" + url + "');return page.locator('body').ariaSnapshot()")
			statements := []string{"const l=s=>page.getByLabel(s)"}
			for _, f := range fields {
				verb := map[string]string{"textbox": "fill('" + f.value + "')", "combobox": "selectOption('" + f.value + "')", "checkbox": "check()"}[f.role]
				statements = append(statements, "await l('"+f.label+"')."+verb)
			}
			return c.code(strings.Join(statements, ";") + ";await page.getByText('Continue').click();return page.url()")
		},
		agentBrowser: func(c *client, url string) string {
			seen := c.batch([]string{"open", url}, []string{"snapshot", "-i"})
			ref := func(role, name string) string { return "@" + find(role+` "`+name+`[^[]*\[[^\]]*ref=(e\d+)`, seen) }
			var commands [][]string
			for _, f := range fields {
				commands = append(commands, map[string][]string{
					"textbox": {"fill", ref(f.role, f.label), f.value}, "combobox": {"select", ref(f.role, f.label), f.value}, "checkbox": {"check", ref(f.role, f.label)},
				}[f.role])
			}
			return c.batch(append(commands, []string{"click", ref("button", "Continue")}, []string{"wait", "--url", "**/done"})...)
		},
	}, bare: func(t *bare, url string) string { return t.fillAndSend(url, fields) }}
}

const (
	findRow  = "[...document.querySelectorAll('tr')].find(r=>r.innerText.includes('ORD-1873')).innerText"
	mainText = "(document.querySelector('main')??document.body).innerText"
)

// everyday are the five tasks that are summed.
var everyday = []task{
	formTask("Sign in", "/signin", signInFields),
	formTask("Fill a form of 20 fields", "/form", longFields),
	{name: "Find one of 2,000 rows", path: "/table?rows=2000", answer: "TRK1873X", plays: map[*tool]func(*client, string) string{
		ours: func(c *client, url string) string {
			return c.do("take_snapshot", args{"url": url, "find": "ORD-1873"})
		},
		devtools: func(c *client, url string) string {
			c.open(c, url)
			return c.call("evaluate_script", args{"pageId": 1, "function": "()=>" + findRow})
		},
		playwright: func(c *client, url string) string {
			return c.code("await page.goto('" + url + "');return page.locator('tr',{hasText:'ORD-1873'}).innerText()")
		},
		agentBrowser: func(c *client, url string) string { return c.batch([]string{"open", url}, []string{"eval", findRow}) },
	}, bare: func(t *bare, url string) string { return t.open(url) + t.eval(findRow) }},
	{name: "Read an article", path: "/article", answer: "Bay of Fundy", plays: map[*tool]func(*client, string) string{
		ours: func(c *client, url string) string {
			return c.do("read_page", args{"url": url, "links": false})
		},
		devtools: func(c *client, url string) string {
			c.open(c, url)
			return c.call("evaluate_script", args{"pageId": 1, "function": "()=>" + mainText})
		},
		playwright: func(c *client, url string) string {
			return c.code("await page.goto('" + url + "');return page.innerText('main')")
		},
		agentBrowser: func(c *client, url string) string {
			return c.batch([]string{"open", url}, []string{"get", "text", "main"})
		},
	}, bare: func(t *bare, url string) string { return t.open(url) + t.eval(mainText) }},
	{name: "Diagnose a console error", path: "/broken", answer: "reading 'total'", plays: map[*tool]func(*client, string) string{
		ours: func(c *client, url string) string {
			return c.do("navigate_page", args{"url": url})
		},
		devtools: func(c *client, url string) string {
			c.open(c, url)
			return c.call("list_console_messages", args{"pageId": 1, "types": []string{"error"}})
		},
		playwright: func(c *client, url string) string {
			return c.code("await page.goto('" + url + "');return String(await page.pageErrors())")
		},
		agentBrowser: func(c *client, url string) string {
			return c.shell([]string{"open", url}, []string{"errors", "--json"}) // only its JSON has the message
		},
	}, bare: (*bare).open},
}

var allTasks = append(slices.Clone(everyday), editTask, deadButtonTask)

type cost struct {
	calls, tokens int
	time          time.Duration
}

// tasks counts the definitions once for each task, as if each were a conversation.
func (b *bench) tasks(display string) {
	definitions, costs, floor := b.play(display)
	toolHeader("Calls / tokens without definitions / time", "The floor")
	across("Definitions and instructions, tokens", func(t *tool) any { return definitions[t] }, "")
	exchanged, took, least := map[*tool]int{}, map[*tool]time.Duration{}, time.Duration(0)
	for i, task := range allTasks {
		across(task.name, func(t *tool) any {
			c := costs[t][i]
			return fmt.Sprintf("%d / %d / %d ms", c.calls, c.tokens, c.time.Milliseconds())
		}, floor[i])
	}
	for i := range everyday {
		least += floor[i]
		for _, t := range tools {
			exchanged[t], took[t] = exchanged[t]+costs[t][i].tokens, took[t]+costs[t][i].time
		}
	}
	across("The first five, time", func(t *tool) any { return took[t] }, least)
	across("The first five, tokens without definitions", func(t *tool) any { return exchanged[t] }, "")
	across("The first five, tokens with definitions", func(t *tool) any { return exchanged[t] + len(everyday)*definitions[t] }, "")
}

// rest lets a browser finish drawing, which would otherwise cost the tool whose turn is next.
const rest = 200 * time.Millisecond

// play has the tools take turns at each run of a task, so that a busy moment costs them alike.
func (b *bench) play(display string) (definitions map[*tool]int, costs map[*tool][]cost, floor []time.Duration) {
	definitions, costs = map[*tool]int{}, map[*tool][]cost{}
	var clients []*client
	for _, t := range tools {
		c := t.startOn(display)
		defer c.close()
		t.open(c, b.site.URL+"/small")
		check(c.isHeadless() == (display == noDisplay), "%s did not start its browser as it was told to", t.name)
		clients, definitions[t] = append(clients, c), tokens(c.definitions...)
	}
	tab, stop := startBare(display)
	defer stop()
	for _, task := range allTasks {
		attempt := func(who string, do func(url string) string) time.Duration {
			time.Sleep(rest)
			var reply string
			took := timed(func() { reply = do(b.site.URL + task.path) })
			check(regexp.MustCompile(task.answer).MatchString(reply) && (task.fields == nil || b.site.received(task.fields)), "%s failed at %q:\n%s", who, task.name, reply)
			return took
		}
		counts, times := map[*client][]int{}, map[*client][]time.Duration{}
		var least []time.Duration
		for range *runs {
			for _, c := range clients {
				c.open(c, b.site.URL+"/small") // the model has not seen the task's page, so its tab is elsewhere
				if c.forget != nil {
					c.forget(c)
				}
				c.calls, c.exchange = 0, nil
				times[c] = append(times[c], attempt(c.name, func(url string) string { return task.plays[c.tool](c, url) }))
				counts[c] = append(counts[c], tokens(c.exchange...))
			}
			tab.open(b.site.URL + "/small")
			least = append(least, attempt("the floor", func(url string) string { return task.bare(tab, url) }))
		}
		for _, c := range clients {
			costs[c.tool] = append(costs[c.tool], cost{c.calls, median(counts[c]), median(times[c])})
		}
		floor = append(floor, median(least))
	}
	return definitions, costs, floor
}
