package e2e

import (
	"fmt"
	"image"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestSlowWhatIsReadIsWhatAPersonSees(t *testing.T) {
	inOneBrowser(newShared(t), map[string]func(*agent){
		"under aria-hidden": func(a *agent) {
			a.open(a.page(`<div aria-hidden=true id=wrap><div role=dialog aria-label=Offer><button onclick="this.textContent = 'Taken'">Accept</button></div></div>
				<p aria-hidden=true>Only today</p><p><span style="position:absolute;clip:rect(0,0,0,0)">$5.99</span><span aria-hidden=true>$5<sup>99</sup></span>
				<button><span aria-hidden=true>close</span>Shut</button>
				<div style="display:flex;overflow:hidden;width:200px"><p style="flex:0 0 200px">First slide<p style="flex:0 0 200px" aria-hidden=true>Second slide</div>`))
			seen := a.do("take_snapshot", nil)
			a.contains(seen, `dialog "Offer"`, "Only today", `button "Shut"`, "$5^99")
			a.lacks(seen, "Second slide", "5.99")
			a.equal(a.do("click", target("button", "Accept")), "Clicked.\n~ ["+a.uid(`button "Taken"`)+`] button "Taken" focused`)
			a.equal(a.eval("wrap.ariaHidden"), "true")
		},
		"what fades in when it is scrolled to": func(a *agent) {
			a.openWidgets("scrolled")
			read := a.do("read_page", nil)
			a.contains(read, "Card 1", "Card 20", "Card 40", "Last words")
			a.lacks(read, "Never shown")
			a.equal(a.eval("scrollY"), "0")
			a.openWidgets("scrolled")
			a.do("click", target("combobox", "Fruit"))
			a.contains(a.do("read_page", nil), "invisible text(s), which may fade in", "Pear")
			a.contains(a.do("read_table", args{"target": args{"selector": "[role=listbox]"}}), "Pear")
			a.do("click", target("option", "Pear"))
			a.contains(a.do("take_snapshot", args{"find": "Card 30"}), "$30")
			a.lacks(a.do("take_snapshot", nil), "Card 30")
			a.contains(a.do("take_snapshot", args{"find": "Never shown"}), "Nothing")
		},
		"what fades in late, and out again when it is left": func(a *agent) {
			a.open(a.page(`<style>p { opacity: 0; margin-top: 100vh }</style><p>One<p>Two<p>Three<div style="visibility:hidden"><p>Other tab</div><script>
				const observer = new IntersectionObserver((all) => all.forEach(({target, isIntersecting}) => {
					clearTimeout(target.timer);
					target.style = "";
					if (isIntersecting) target.timer = setTimeout(() => target.style.opacity = 1, 400);
				}));
				for (const text of document.querySelectorAll("p")) observer.observe(text)</script>`))
			for range 2 {
				read := a.do("read_page", nil)
				a.contains(read, "One\n\nTwo\n\nThree")
				a.lacks(read, "Other tab")
			}
			a.eval(`observer.disconnect()`)
			a.lacks(a.do("read_page", nil), "Two")
		},
		"whatever its letters are made of": func(a *agent) {
			for _, filler := range []int{0, 1500} {
				a.open(a.page(`<button>Ver&shy;siche&shy;rung</button><button>Sign&#x200b;up</button><button>Cafe&#x301;</button><button>Née</button>
					<p>Zah&shy;lung lä&#x200b;uft` + strings.Repeat("<p>Filler", filler)))
				for _, name := range []string{"Versicherung", "Signup", "Café", "Ne\u0301e", "Ver\u00adsicherung"} {
					a.do("hover", args{"target": args{"name": name, "exact": true}})
					a.contains(a.do("take_snapshot", args{"find": name}), "button")
				}
				a.fails("TIMEOUT", "wait_for", args{"textGone": "Zahlung läuft", "timeout": 1})
				a.contains(a.do("read_page", args{"find": "Zahlung la\u0308uft"}), "Zahlung läuft")
			}
		},
		"and not what nobody can": func(a *agent) {
			a.open(a.page(`<style>.reader {position:absolute;width:1px;height:1px;overflow:hidden;clip:rect(0,0,0,0)}</style>
				<p style="color:#fff">UNSEEN white<p style="background:#123"><span style="color:#123">UNSEEN dark</span><p style="color:transparent">UNSEEN clear
				<p style="font-size:1px">UNSEEN small<p style="height:1px;overflow:hidden">UNSEEN flat<p class=reader>UNSEEN clipped
				<p style="clip-path:inset(100%)">UNSEEN cut<p style="text-indent:-9999px">UNSEEN indented<p style="margin-left:-9999px;width:90px">UNSEEN left
				<p style="position:absolute;left:99999px">UNSEEN right</p>
				<label class=reader for=q>Search</label><input id=q><button><span class=reader>Close</span></button>
				<div style="position:relative"><canvas style="position:absolute;background:#000" height=20></canvas><b style="position:relative;color:#fff">Over a picture</b></div>
				<p style="background:linear-gradient(red,blue);color:#fff">On a gradient<p style="color:#fff;text-shadow:0 0 2px #000">With a shadow
				<p style="font-size:0">x<span style="font-size:14px">In no size</span><p style="color:#ccc">Pale</p>
				<div style="font-size:2px;scale:8;width:20px;margin:50px">Scaled up</div>
				<div style="height:100px;overflow:auto;display:flex;flex-direction:column-reverse"><p style="flex:0 0 5000px">Newest<p>Oldest</div>`))
			for _, action := range []string{"take_snapshot", "read_page"} {
				seen := a.do(action, nil)
				a.lacks(seen, "UNSEEN")
				a.contains(seen, "Over a picture", "On a gradient", "With a shadow", "In no size", "Pale", "Scaled up", "Oldest")
			}
			a.contains(a.do("take_snapshot", nil), `textbox "Search"`, `button "Close"`)
		},
		"in tables and editors": func(a *agent) {
			a.open(a.page(`<table><tr><th>Type<th>Use<tr><td><code>a | b</code><td>Either</table>
				<div role=table><div role=row><span role=columnheader>Sign</span><span role=columnheader>Name</span></div>
				<div role=row><span role=cell>x|y</span><span role=cell>Pipe</span></div></div>`))
			a.contains(a.do("read_page", nil), "| `a \\| b` | Either |", `| x\|y | Pipe |`)
			a.openWidgets("editors")
			for _, name := range []string{"CodeMirror 5", "CodeMirror 6"} {
				a.fills(name, "one\n\n  "+name, "one\n\n  "+name)
				a.contains(a.do("take_snapshot", nil), `value="one\n\n  `+name+`"`)
				a.contains(a.do("read_page", nil), "```\none\n\n  "+name+"\n```")
			}
		},
		"as it is now": func(a *agent) {
			const enable = `document.querySelectorAll('[disabled], [aria-disabled]').forEach(e => { e.removeAttribute('disabled'); e.removeAttribute('aria-disabled') })`
			for _, filler := range []int{0, 1500} {
				a.open(a.page(`<select size=3 aria-label=Plan><option>Free<option disabled>Pro<optgroup label=More disabled><option>Team</select>
					<div role=listbox aria-label=Size aria-disabled=true><div role=option>Small</div></div><button onclick="` + enable + `">Enable</button>` + strings.Repeat("<p>Filler", filler)))
				a.contains(a.do("take_snapshot", args{"find": "Pro"}), `option "Pro" disabled`)
				a.do("click", target("button", "Enable"))
				a.lacks(a.do("take_snapshot", args{"filter": "interactive"}), "disabled")
			}
		},
		"in few words": func(a *agent) {
			var options, stack string
			for i := range 200 {
				options += fmt.Sprintf("<option>Country %d", i+1)
				stack += fmt.Sprintf("\n    at step%d (<a href=#>/app/node_modules/tool/chunk.js:%[1]d:9</a>)", i+1)
			}
			a.open(a.page(`<select aria-label=Country>` + options + `</select><pre>Unexpected token (3:5)</pre><pre>` + stack + `</pre>
				<div style="cursor:pointer" onclick="1">Card<div onclick="1" style="height:9px"></div><div onclick="1" style="height:9px"></div></div>
				<button aria-label=Refresh><span class=content onclick="1" style="padding:9px"></span></button>
				<table><tr><td><table><tr><td>Left<td>Right<tr><td>Below<td>Corner</table><td>Side</table>`))
			seen := a.do("take_snapshot", nil)
			a.contains(seen, `"Country 7" and 193 more`, "Unexpected token (3:5)", "at step1 (/app/node_modules/tool/chunk.js:1:9)", "199 more lines")
			a.lacks(seen, "step2 ", "generic clickable", "hint=")
			a.contains(a.do("take_snapshot", args{"find": "Country 150"}), `options="Country 150",`)
			a.lacks(a.do("read_page", nil), "<br")

			a.do("emulate", args{"viewport": "390x844x3,mobile,touch"})
			a.open(a.page(`<meta name=viewport content="width=device-width">Phone`))
			a.equal(a.screenshot(nil).Bounds().Size(), image.Pt(390, 844))
			a.do("take_screenshot", args{"filePath": "phone.png"})
			saved, _, err := image.DecodeConfig(strings.NewReader(a.read(filepath.Join(a.project, "phone.png"))))
			a.must(err)
			a.equal(saved.Width, 1170)
		},
		"with boxes": func(a *agent) {
			frame := a.page(`<button style="position:absolute;left:5px;top:6px;width:40px;height:20px" onclick="this.remove()">Inner</button>`)
			a.open(a.page(`<button style="position:absolute;left:10px;top:20px;width:100px;height:30px">Outer</button>
				<iframe src=%q style="position:absolute;left:200px;top:100px;border:0"></iframe>`, crossSite(frame)))
			a.contains(a.do("take_snapshot", args{"boxes": true}), `button "Outer" box=10,20,100,30`, `button "Inner" box=205,106,40,20`)
			a.contains(a.do("click_at", args{"x": 205 + 20, "y": 106 + 10}), `- button "Inner"`)
		},
		"from the right": func(a *agent) {
			a.open(a.page(`<html dir=rtl><div style="width:3000px;height:20px"></div><div id=near style="width:50px;height:50px;background:red"></div>
				<div id=far style="margin-right:2500px;width:50px;height:50px;background:red"></div><div id=tall style="width:50px;height:2000px;background:red"></div>`))
			for _, id := range []string{"#near", "#far", "#tall"} {
				r, g, _, _ := a.screenshot(args{"target": args{"selector": id}}).At(25, 25).RGBA()
				a.equal(fmt.Sprint(id, r>>8, g>>8), id+"255 0")
			}
		},
		"by its label": func(a *agent) {
			a.open(a.page(`<p><button type=button role=switch class=fancy-switch aria-checked=false style="width:40px;height:20px"></button> Dark mode
				<hr><div style="height:300px"></div><input id=rc_select_0>`))
			seen := a.do("take_snapshot", nil)
			a.contains(seen, `switch hint="Dark mode"`)
			a.lacks(seen, "rc_select")
			a.openWidgets("antd")
			a.contains(a.do("take_snapshot", nil), `combobox "Plain select" value="Apple"`, `slider "Highest" value="50" thumb 2 of 2`)
		},
		"however the part is named": func(a *agent) {
			a.open(a.page(`<p id=one>First<p>Second</p><button>Go</button>`))
			for _, part := range []args{{"root": "#one"}, {"target": args{"selector": "#one"}}, {"uid": a.uid(`"First"`)}} {
				for _, action := range []string{"take_snapshot", "read_page"} {
					seen := a.do(action, part)
					a.contains(seen, "First")
					a.lacks(seen, "Second")
				}
			}
			a.contains(a.do("help", args{"action": "read_table"}), "maxRows")
			a.contains(a.do("help", nil), "read_table{uid}")
		},
	})
}

func TestAnIconThatTakesClicksIsInTheSnapshot(t *testing.T) {
	a := newShared(t).agent()
	const cross = `width=14 height=14><path d="M0 0L14 14" stroke=red /></svg>`
	icon := regexp.MustCompile(`\[(e\d+)\] (image|generic) (hint=\S+ )?clickable`)
	for page, shown := range map[string]bool{
		`<svg aria-hidden=true style=cursor:pointer onclick=1 ` + cross:                              true,
		`<button>Tag <span onclick=1><svg ` + cross + `</span></button>`:                             true,
		`<p role=tab style=cursor:pointer>Notes <svg aria-hidden=true onclick=1 ` + cross:            true,
		`<p role=button style=cursor:pointer>More <svg aria-hidden=true ` + cross:                    false,
		`<p role=button aria-label=Save><span onmousedown=1 onclick=1><svg ` + cross + `</span></p>`: false,
	} {
		a.open(a.page("%s", page))
		if seen := a.do("take_snapshot", nil); icon.MatchString(seen) != shown {
			t.Errorf("%s gives\n%s", page, seen)
		}
	}

	a.openWidgets("gallery")
	chip := regexp.MustCompile(`button "(\w+)"\n +` + icon.String()).FindStringSubmatch(a.do("take_snapshot", nil))
	if chip == nil {
		t.Fatal("no chip of MUI's has its icon")
	}
	a.do("click", args{"uid": chip[2]})
	a.equal(a.eval("deleted"), chip[1])
}

func TestSlowWhateverAPersonCanOperateIsOperated(t *testing.T) {
	inOneBrowser(newShared(t), map[string]func(*agent){
		"shapes": func(a *agent) {
			turned := a.page(`<button style="margin:10px 0 0 200px" onclick="parent.postMessage('frame', '*')">Turned</button>`)
			a.open(a.page(`<script>hits = []; onmessage = (e) => hits.push(e.data)</script>
				<svg width=400 height=200 onclick="hits.push(event.target.closest('[id]').id)">
				<line id=wire x1=10 y1=20 x2=300 y2=20 stroke=red stroke-width=10 /><path id=curve d="M10 40 H300 V90" fill=none stroke=blue stroke-width=6 />
				<g id=node><rect x=10 y=100 width=120 height=40 fill=gold /><text x=20 y=125 pointer-events=none>Inject</text></g></svg>
				<iframe src=%q style="transform:rotate(90deg) scale(0.8);margin:100px"></iframe>`, turned))
			for _, shape := range []args{{"selector": "#wire"}, {"selector": "#curve"}, {"name": "Inject"}, {"name": "Turned"}} {
				a.do("click", args{"target": shape})
			}
			a.equal(a.eval("hits"), `["wire","curve","node","frame"]`)
		},
		"boxes that lie anywhere": func(a *agent) {
			a.open(a.page(`<style>div {position:absolute;width:80px;height:80px;top:50px}</style><div id=a style="left:20px">Alpha</div><div id=b style="left:320px">Beta</div>
				<script>a.onpointerdown = (down) => {
					onpointermove = (e) => Object.assign(a.style, {left: 20 + e.x - down.x + "px", top: 50 + e.y - down.y + "px"});
					onpointerup = () => onpointermove = null;
				}</script>`))
			a.do("drag", args{"from_target": args{"selector": "#a"}, "to_target": args{"selector": "#b"}})
			a.equal(a.eval("a.style.left + a.style.top"), "320px50px")
		},
		"keys with Shift": func(a *agent) {
			a.open(a.page(`<input id=field autofocus onkeydown="keys += event.key"><script>keys = ""</script>`))
			a.do("click", target("textbox", ""))
			for _, key := range []string{"Shift+1", "Shift+/", "Shift+a", "Shift+Semicolon"} {
				a.do("press_key", args{"key": key})
			}
			a.equal(a.eval("field.value + keys"), "!?A:Shift!Shift?ShiftAShift:")
		},
		"a terminal": func(a *agent) {
			a.openWidgets("terminal")
			a.do("wait_for", args{"text": "Welcome"})
			a.contains(a.do("take_snapshot", nil), `value="Welcome\n$`)
			a.do("fill", filling("Terminal input", "ls"))
			a.do("paste", args{"text": " -l"})
			a.do("press_key", args{"key": "Enter"})
			a.do("type_text", args{"text": "login", "submitKey": "Enter"})
			a.contains(a.do("type_text", args{"text": "Qzx7", "submitKey": "Enter"}), "does not show it")
			a.equal(a.held("lines"), `["ls -l","login","Qzx7",""]`)
			a.contains(a.do("read_page", nil), "$ ls -l\ndone\n$ login")

			a.open(a.page(`<div style="position:relative"><textarea aria-label="Terminal input" style="opacity:0;position:absolute"></textarea><canvas></canvas></div>`))
			for _, action := range []string{"take_snapshot", "read_page"} {
				a.contains(a.do(action, nil), "take a screenshot")
			}
			a.contains(a.do("fill", filling("Terminal input", "ls")), "take a screenshot")
		},
		"pickers of files": func(a *agent) {
			const name = "résumé 日本.txt"
			a.write(filepath.Join(a.project, name), "words")
			a.openWidgets("dropzone")
			a.do("upload_file", args{"target": args{"name": "Browse"}, "filePaths": name})
			a.do("wait_for", args{"function": "async () => (await held.files()).length"})
			a.equal(a.eval("await held.files()"), `["`+name+`: words"]`)

			a.open(a.page(`<button onclick="save()">Save</button><script>async function save() {
				const file = await (await showSaveFilePicker({suggestedName: %q})).createWritable();
				await file.write("Hello, moon"); await file.write({type: "write", position: 7, data: "world"}); await file.close();
			}</script>`, name))
			a.click(`button "Save"`)
			saved := a.downloaded()
			a.equal(filepath.Base(saved)+": "+a.read(saved), name+": Hello, world")
			a.must(os.Remove(saved)) // or another run's would get another name

			a.open(a.page(`<a href="data:text/plain,words" download="copy of %s">Copy</a>`, name))
			a.click(`link "Copy"`)
			saved = a.match(`(/\S*/copy of `+name+`)`, a.do("list_downloads", nil))
			a.equal(a.read(saved), "words")
			a.must(os.Remove(saved))
		},
		"an option whose name a cell has from what is typed": func(a *agent) {
			a.open(a.page(`<table><tr><th>Fruit<tr><td><input role=combobox value=Pear></table><div onclick="this.textContent = 'Chosen'">Pear</div>`))
			a.contains(a.do("click", args{"target": args{"name": "Pear"}}), "Chosen")
			for _, library := range []string{"Ant Design", "Mantine", "MUI"} {
				a.openWidgets("cells")
				a.do("click", args{"target": args{"role": "combobox", "within": args{"role": "row", "name": library}}})
				a.do("type_text", args{"text": "Pear"})
				a.do("click", args{"target": args{"name": "Pear"}})
				a.equal(a.held(library), "Pear")
			}
		},
		"a select under the label of its own value": func(a *agent) {
			a.openWidgets("antd")
			a.do("click", target("combobox", "Plain select"))
			a.do("click", args{"target": args{"name": "Pear"}})
			a.equal(a.held("Plain select"), "Pear")
		},
		"a list with no roles": func(a *agent) {
			a.open(a.page(`<input id=field type=search role=combobox aria-label=City oninput="cities.hidden = false">
				<div id=cities hidden style="position:absolute" onclick="field.value = chosen = event.target.textContent; cities.hidden = true">
				<div>Bergen</div><div>Oslo</div><div>Tromsø</div></div>`))
			a.do("fill", filling("City", "Oslo"))
			a.equal(a.eval("chosen"), "Oslo")
		},
		"a widget that refuses says what it wants": func(a *agent) {
			a.openWidgets("antd")
			a.contains(a.fails("ACTION_FAILED", "fill", filling("Plain cascader", "Pear")), `"Fruit / …"`)
			a.contains(a.fails("ACTION_FAILED", "fill", filling("Search select", "Plum")), `only ["Apple","Banana"`)
			a.contains(a.fails("ACTION_FAILED", "fill", args{"target": args{"role": "textbox", "name": "Day"}, "value": "2026-13-45"}), "2026-01-10")
			a.equal(a.held("Search select")+a.held("Day"), "Apple2026-01-10")
			a.contains(a.do("fill", filling("Shift", "2026-03-15 08:00:00")), "one end of a range")
			a.do("fill", filling("Clock out", "2026-03-15 16:00:00"))
			a.do("fill", filling("Clock out", "2026-03-15 17:00:00"))
			a.equal(a.held("Shift"), `["2026-03-15 08:00","2026-03-15 17:00"]`)
			a.contains(a.do("click", target("combobox", "Plain cascader")), "Greens")
		},
		"or that it has marked the value": func(a *agent) {
			a.openWidgets("limits")
			a.contains(a.do("fill", filling("Quantity", "50")), "is not valid", "at most 10")
			for _, seats := range [][2]string{{"50", "10"}, {"0", "1"}} { // it states no limits, and keeps to them when it is left
				a.contains(a.do("fill", filling("Seats", seats[0])), "at a limit or past it")
				a.equal(a.held("Seats"), seats[0])
				a.contains(a.do("press_key", args{"key": "Tab"}), "Seats: "+seats[1])
			}
			a.lacks(a.do("fill", filling("Seats", "7")), "limit")
			a.contains(a.do("fill", filling("Rooms", []string{"1 bedroom", "2 bedrooms", "3 bedrooms"})), `holds "1 bedroom, 2 bedrooms"`)
			a.contains(a.do("fill", filling("Future", "2020-01-01")), "is not valid")
			a.equal(a.held("Future"), "null")
			a.lacks(a.do("fill", filling("Share", "50")), "not valid")
			a.equal(a.held("Share"), "0.5")
			a.contains(a.fails("ACTION_FAILED", "fill", filling("Capped", []string{"Apple", "Banana", "Pear"})), "\nIt held \"\", and now holds \"Apple, Banana\".")

			a.open(a.page(`<input aria-label=Name aria-invalid=true>`)) // since the form was last sent
			a.lacks(a.do("fill", filling("Name", "Ada")), "not valid")
		},
		"a select that folds its choices into a count": func(a *agent) {
			a.openWidgets("limits")
			for _, name := range []string{"Folded", "Folded in words", "Folded at rest"} {
				a.do("fill", filling(name, "Banana"))
				a.equal(a.eval(fmt.Sprintf("held[%q]().toSorted()", name)), `["Apple","Banana","Pear"]`)
				a.fills(name, []string{"Apple", "Pineapple"}, `["Apple","Pineapple"]`)
				a.do("press_key", args{"key": "Tab"})
				a.fills(name, []string{"Apple", "Pineapple"}, `["Apple","Pineapple"]`)
			}
			for _, code := range []string{"+33 France", "+43 Austria"} { // which are no counts
				a.openWidgets("limits")
				a.fills("Dialling code", code, code)
			}
		},
		"a date that needs no Enter gets none": func(a *agent) {
			a.open(a.page(`<p onkeydown="saved ||= event.key == 'Enter'"><input aria-label=Due onfocus="days.hidden = false" onblur="days.hidden = true"></p>
				<div id=days hidden style="position:absolute;margin-top:-14px">%s</div><script>saved = false</script>`, strings.Repeat("<div>7</div>", 30)))
			a.do("fill", filling("Due", "2026-03-01"))
			a.equal(a.eval("saved"), "false")
		},
		"a field that makes tags": func(a *agent) {
			a.open(a.page(`<p id=tags></p><input aria-label=Tag oninput="this.value = this.value.toUpperCase()"
				onkeydown="if (event.key == 'Enter') { tags.append(this.value); this.value = '' }">`))
			a.do("click", target("textbox", "Tag"))
			a.contains(a.do("type_text", args{"text": "red", "submitKey": "Enter"}), `now holds ""`, `"RED"`)
		},
	})
}
