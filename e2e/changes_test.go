package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// links make a page of so many elements.
func links(elements int) string { return strings.Repeat("<p><a href=#>Link</a></p>", elements/2) }

func TestAReplyTellsTheEndOfWhatAnActionSetOff(t *testing.T) {
	const steps = `function steps(out) { let i = 0; const next = () => { out.textContent = "Step " + ++i; i < 8 && setTimeout(next, 15) }; next() }`
	inOneBrowser(newShared(t), map[string]func(*agent){
		"in a shadow root": func(a *agent) {
			a.open(a.page(`<button onclick="steps(host.shadowRoot.firstChild)">Go</button><div id=host><template shadowrootmode=open><p></p></template></div><script>%s</script>`, steps))
			a.contains(a.click("button"), `"Step 8"`)
		},
		"in a shadow root that comes with it": func(a *agent) {
			a.open(a.page(`<button onclick="steps(document.body.appendChild(document.createElement('div')).attachShadow({mode: 'open'}))">Go</button><script>%s</script>`, steps))
			a.contains(a.click("button"), `"Step 8"`)
		},
		"in a shadow root that it gives to an element": func(a *agent) {
			a.open(a.page(`<button onclick="steps(host.attachShadow({mode: 'open'}))">Go</button><div id=host></div><script>%s</script>`, steps))
			a.contains(a.click("button"), `"Step 8"`)
		},
		"in another document than the timer's": func(a *agent) {
			inner := a.page(`<button onclick="steps(parent.out)">Out</button><p id=out></p><script>%s</script>`, steps)
			for _, button := range []string{`button "In"`, `button "Out"`} {
				a.open(a.page(`<button onclick="steps(frames[0].out)">In</button><p id=out></p><iframe src=%q></iframe><script>%s</script>`, inner, steps))
				a.contains(a.click(button), `"Step 8"`)
			}
		},
		"while a field has the focus": func(a *agent) {
			a.open(a.page(`<input onkeydown="event.key == 'Enter' && setTimeout(() => out.textContent = 'Found', 120)"><p id=out></p>
				<button onmousedown="event.preventDefault()">Dead</button>`))
			a.lacks(a.click("textbox")+a.click("textbox"), "Nothing changed")
			a.equal(a.click("button"), clickedInVain)
			a.contains(a.do("press_key", args{"key": "F2"}), "Nothing changed")
			a.contains(a.do("press_key", args{"key": "Enter"}), `"Found"`)
		},
		"where no mutation is": func(a *agent) {
			a.open(a.page(`<style>#out::after {content: "Off"} body:has(.on) #out::after {content: "On"}</style>
				<button onclick="className = 'on'">Switch</button><button onclick="set.disabled = true">Lock</button>
				<button onclick="root.textContent = 'Hidden away'">Closed</button>%s<p id=out>State: </p><fieldset id=set>%s</fieldset>
				<div id=host></div><script>root = host.attachShadow({mode: 'closed'})</script>`, links(4400), strings.Repeat("<p><label>Name <input></label>", 140)))
			a.contains(a.do("click", target("button", "Switch")), "On")
			a.contains(a.do("click", target("button", "Lock")), "disabled")
			a.lacks(a.do("click", target("button", "Closed")), "Nothing changed")
		},
		"in frames": func(a *agent) {
			inner := a.page(`<button onclick="steps(out)">Go</button><p id=out></p><script>%s; onmessage = () => steps(out)</script>`, steps)
			for _, frame := range []string{inner, crossSite(inner)} {
				for _, button := range []string{`button "Go"`, `button "Tell"`} {
					a.open(a.page(`<button onclick="frames[0].postMessage(1, '*')">Tell</button><iframe src=%q></iframe>`, frame))
					a.contains(a.click(button), `"Step 8"`)
				}
			}
		},
		"nothing, something late, and in a large page": func(a *agent) {
			for _, size := range []int{0, 1000, 9000} {
				a.open(a.page(`<button>Dead</button><button onclick="setTimeout(() => out.textContent = 'Saved', 120)">Late</button>
					<button onclick="textContent = 'Done'">Now</button>%s<p id=out></p>`, links(size)))
				a.equal(a.do("click", target("button", "Dead")), clickedInVain)
				a.match(`^Clicked.\n\+ \[e\d+\] ("Saved")$`, a.do("click", target("button", "Late")))
				a.match(`^Clicked.\n~ \[e\d+\] (button "Done") focused$`, a.do("click", target("button", "Now")))
			}
		},
		"later still": func(a *agent) {
			release := make(chan struct{})
			done, hits := a.signal()
			a.open(a.page(`<button>Dead</button>%s<p id=out></p><script>onload = () => setTimeout(() => fetch(%q).then(() => { out.textContent = 'At last'; fetch(%q) }), 100)</script>`,
				links(1000), a.handle(func(http.ResponseWriter, *http.Request) { <-release }), done))
			a.lacks(a.do("click", target("button", "Dead")), "At last")
			close(release)
			a.eventually("the page to change", func() bool { return hits.Load() > 0 })
			a.contains(a.do("hover", target("button", "Dead")), `"At last"`)
		},
		"where no watcher sees": func(a *agent) {
			a.open(a.page(`<button onclick="root.textContent = 'Hidden away'">Go</button>%s<div id=host></div><script>root = host.attachShadow({mode: 'closed'})</script>`, links(1000)))
			a.contains(a.click("button"), `"Hidden away"`)
		},
		"too much": func(a *agent) {
			a.open(a.page(`<button onclick="list.innerHTML = list.innerHTML">Redraw</button><button onclick="textContent = 'Done'">Go</button><div id=list>%s</div>`, links(9000)))
			a.contains(a.do("click", target("button", "Redraw")), "Too much has changed to list")
			a.match(`^Clicked.\n~ \[e\d+\] (button "Done") focused$`, a.do("click", target("button", "Go")))
		},
	})
}

// edits are what a page may do to one of its cards, c. Many are no mutation of what they change.
var edits = []string{
	`c.querySelector('h3').textContent += '!'`,
	`c.querySelector('h3').firstChild.data += '?'`,
	`c.querySelector('input').value += 'x'`,
	`c.querySelector('[type=checkbox]').checked ^= 1`,
	`c.querySelector('select').selectedIndex ^= 1`,
	`c.querySelector('button').toggleAttribute('disabled')`,
	`c.querySelector('details').open ^= 1`,
	`c.querySelector('ul').insertAdjacentHTML('beforeend', '<li>Item ' + ++n + ' <a href=/x>open</a>')`,
	`c.querySelector('li')?.remove()`,
	`c.querySelector('.host').shadowRoot.firstChild.textContent = 'Inner ' + ++n`,
	`c.classList.toggle('shut')`,
	`c.hidden ^= 1`,
	`c.remove()`,
	`c.before(Object.assign(document.createElement('p'), {textContent: 'Note ' + ++n}))`,
	`document.getElementById('far').textContent = 'Label ' + ++n`,
	`document.styleSheets[0].insertRule('#' + c.id + ' .tip { display: none }')`,
}

// A reply's changes come from the parts that the watcher names, and a snapshot's from the whole tree.
func TestSlowTheChangesInAReplyAreThoseOfTheWholeTree(t *testing.T) {
	a := newShared(t).agent()
	var cards strings.Builder
	for i := range 60 {
		cards.WriteString(strings.ReplaceAll(`<section id=c#><h3>Card #</h3><label>Name # <input></label><input type=checkbox aria-label="On #">
			<select aria-label="Size #"><option>S<option>L</select><button>Save #</button><details><summary>More #</summary>Small print #</details>
			<ul><li>First # <a href=/y>see</a></ul><span class=tip style="cursor:pointer">Tip #</span>
			<div class=host><template shadowrootmode=open><p>Inner #</p></template></div></section>`, "#", strconv.Itoa(i)))
	}
	a.open(a.page(`<style>.shut + section .tip { display: none }</style><p id=far>Label</p><button onclick="edit()">Edit</button>
		<main>%s</main><input aria-labelledby=far><script>n = 0; edit = () => {}</script>`, cards.String()))
	button := args{"uid": a.uid(`button "Edit"`)}
	a.do("click", button)
	a.do("take_snapshot", nil)
	random := rand.New(rand.NewPCG(*seed, 0))
	for _, i := range slices.Concat(random.Perm(len(edits)), random.Perm(len(edits))) {
		a.eval(fmt.Sprintf(`void (edit = () => { const c = document.querySelectorAll('section:not([hidden])')[%d]; %s })`, random.IntN(50), edits[i]))
		_, told, _ := strings.Cut(a.do("click", button), "\n")
		whole := strings.Split(a.do("take_snapshot", args{"diff": true}), "\n")
		if len(whole) > 10 {
			whole = append(whole[:10], fmt.Sprintf("and %d more changes; take a snapshot.", len(whole)-10))
		}
		if want := strings.Join(whole, "\n"); told != want && (told != "" || strings.ContainsAny(want[:1], "+~-")) {
			t.Errorf("%s\ngave:\n%s\nand the whole tree:\n%s", edits[i], told, want)
		}
	}
}
