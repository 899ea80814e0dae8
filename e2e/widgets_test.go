package e2e

import (
	"github.com/opencode-browser-mcp/opencode-browser-mcp/tools/widgets"

	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

var widgetPages = sync.OnceValues(func() (http.Handler, error) { return widgets.Build(repo, filepath.Join(install, "widgets")) })

// openWidgets opens one of the pages in widgets/. Its held has a function for each widget, which asks the library for the value.
func (a *agent) openWidgets(name string) {
	a.Helper()
	pages, err := widgetPages()
	a.must(err)
	a.open(a.handle(pages.ServeHTTP) + name)
	a.do("wait_for", args{"function": "Object.keys(held).length", "timeout": patience.Milliseconds()})
}

func (a *agent) held(label string) string {
	a.Helper()
	return a.eval(fmt.Sprintf("held[%q]()", label))
}

// filling gives a value, or a list of them, to what has a name.
func filling(name string, value any) args {
	if values, ok := value.([]string); ok {
		return args{"target": args{"name": name}, "values": values}
	}
	return args{"target": args{"name": name}, "value": value}
}

// fills checks that a fill is a plain success, and what the widget then holds.
func (a *agent) fills(name string, value any, held string) {
	a.Helper()
	said, _, _ := strings.Cut(a.do("fill", filling(name, value)), "\n")
	a.equal(name+": "+said+" "+a.held(name), name+": Filled. "+held)
}

const indented = "if (a) {\n    b(\"c\", [\n        1,\n}"

func TestSlowEditorsTakeExactlyTheText(t *testing.T) {
	long := strings.TrimSuffix(strings.Repeat(indented+"\n", 200), "\n")
	inOneBrowser(newShared(t), map[string]func(*agent){
		"Monaco": func(a *agent) {
			a.openWidgets("monaco")
			a.do("wait_for", args{"text": "return 1", "timeout": patience.Milliseconds()})
			a.contains(a.do("take_snapshot", nil), `textbox "Monaco" value="function old() {\n  return 1;\n}"`)
			for _, name := range []string{"Monaco", "Monaco with a textarea"} {
				a.fills(name, long, long)
				a.fills(name, indented, indented)
			}
			a.fills("Monaco", "", "")
			a.contains(a.fails("ACTION_FAILED", "fill", filling("Locked Monaco", "x")), "did not take the text")
		},
		"the others": func(a *agent) {
			a.openWidgets("editors")
			a.contains(a.do("take_snapshot", nil), `"CodeMirror 5" value="function old() {\n  return 1;\n}"`, `"CodeMirror 6" value="function old() {\n  return 1;\n}"`)
			for _, name := range []string{"CodeMirror 5", "CodeMirror 6", "ProseMirror", "Quill"} {
				a.fills(name, indented, indented)
				a.fills(name, "", "")
			}
			a.do("fill", filling("Cursor at row", indented))
			a.equal(a.held("Ace"), indented)
			a.fills("CodeMirror 6", long, long)
			a.contains(a.do("take_snapshot", args{"root": args{"name": "CodeMirror 6"}}), "partly shown")

			a.do("click", target("textbox", "ProseMirror"))
			a.do("paste", args{"html": "<b>Bold</b> words"})
			a.equal(a.eval("document.querySelector('.ProseMirror strong').textContent"), "Bold")
		},
	})
}

func TestSlowWidgetsTakeTheirValues(t *testing.T) {
	both := []string{"Oslo", "Tromsø"}
	inOneBrowser(newShared(t), map[string]func(*agent){
		"MUI": func(a *agent) {
			a.openWidgets("react")
			for _, name := range []string{"Autocomplete", "Select"} {
				a.fills(name, "Oslo", "Oslo")
				a.contains(a.fails("ACTION_FAILED", "fill", filling(name, "Paris")), `no option "Paris", only ["Bergen","Oslo","Oslo Airport","Tromsø"]`)
				a.equal(a.held(name), "Oslo")
			}
			a.contains(a.do("fill", filling("Free text", "Paris")), "no option was chosen")
			a.fills("Tags", both, `["Oslo","Tromsø"]`)
			a.fills("Multiple select", both, `["Oslo","Tromsø"]`)
			a.fills("Volume", "75", "75")
			a.fills("Alerts", "true", "true")
			a.fills("Code", "123456", "123456")
			a.do("fill", filling("4 Stars", "true"))
			a.equal(a.held("Stars"), "4")
			a.contains(a.do("fill", filling("Capitals", "abc")), `now holds "ABC"`)
			a.contains(a.fails("ACTION_FAILED", "fill", filling("Frozen", "x")), `holds "fixed"`)
		},
		"MUI and react-select that refuse": func(a *agent) {
			a.openWidgets("react")
			for _, name := range []string{"Stuck Autocomplete", "Stuck Select", "React Stuck"} {
				a.contains(a.fails("ACTION_FAILED", "fill", filling(name, "Oslo")), `did not take the option "Oslo"`)
			}
			a.fills("Free tags", []string{"x", "y"}, `["x","y"]`)
			a.contains(a.fails("ACTION_FAILED", "fill", filling("Free text", []string{"x", "y"})), "makes no tag")
			for _, mark := range []string{"37", "100", "20"} {
				a.fills("Marks", mark, mark)
			}
		},
		"a modal": func(a *agent) {
			a.openWidgets("react")
			opened := a.click(`button "DELETE"`)
			a.contains(opened, `dialog "Sure?"`)
			a.lacks(opened, "\n- ", "more changes")
			a.lacks(a.do("take_snapshot", nil), "Volume", "DELETE", "generic")
			a.contains(a.fails("ACTION_FAILED", "click", args{"target": args{"selector": "[role=switch]"}}), "covered")
			a.do("click", target("button", "Keep"))
			a.do("wait_for", args{"target": args{"role": "dialog"}, "state": "hidden"})
			a.contains(a.do("take_snapshot", nil), "Volume")
		},
		"react-select": func(a *agent) {
			a.openWidgets("react")
			a.fills("React Select", "Oslo", "Oslo")
			a.fills("Remote Select", "Tromsø", "Tromsø")
			a.fills("React Multi", both, `["Oslo","Tromsø"]`)
			a.contains(a.fails("ACTION_FAILED", "fill", filling("React Select", "Paris")), `only ["Bergen"`)
		},
		"AG Grid": func(a *agent) {
			a.openWidgets("grid")
			a.do("wait_for", args{"text": "Item 20", "timeout": patience.Milliseconds()})
			seen := a.do("take_snapshot", args{"filter": "interactive"})
			a.contains(seen, "of 10000 rows", `columnheader "Price"`, `row "| Item 2 | 9999 | Small |"`)
			a.lacks(seen, "gridcell")
			a.contains(a.do("take_snapshot", args{"root": args{"role": "row", "name": "Item 2"}}), `gridcell "9999"`)
			a.do("fill", filling("9999", "5"))
			a.do("fill", args{"target": args{"name": "Small", "within": args{"name": "Item 1"}}, "value": "Large"})
			a.do("fill", args{"target": args{"selector": "[col-id=paid]", "within": args{"name": "Item 1"}}, "value": "true"})
			a.equal(a.held("rows"), `[{"item":"Item 1","price":10000,"size":"Large","paid":true},{"item":"Item 2","price":5,"size":"Small","paid":false}]`)
			a.contains(a.fails("ACTION_FAILED", "fill", filling("Item 2", "x")), "opens no editor")
			a.contains(a.do("click", target("columnheader", "Price")), `columnheader "Price" ascending`)
			a.contains(a.do("scroll", args{"target": args{"role": "grid"}, "direction": "bottom"}), "Scrolled to")
			a.do("wait_for", target("gridcell", "10000"))
		},
		"jQuery UI, SortableJS and IMask": func(a *agent) {
			a.openWidgets("classic")
			drag := func(from, to string) {
				a.match(`^Dragged.\n~ (now in this order): "\w+","\w+"$`, a.do("drag", args{"from_target": args{"name": from}, "to_target": args{"name": to}}))
			}
			drag("Apple", "Banana")
			a.equal(a.held("fruit"), `["Banana","Apple","Cherry"]`)
			drag("Cherry", "Apple")
			a.equal(a.held("fruit"), `["Banana","Cherry","Apple"]`)
			drag("Cat", "Dog")
			a.equal(a.held("pets"), `["Dog","Cat","Eel"]`)
			a.do("drag", args{"from_target": args{"name": "se-resize"}, "by": args{"x": 40, "y": 20}})
			a.equal(a.eval("box.style.width + box.style.height"), "140px80px")
			a.contains(a.do("drag", args{"from_target": args{"name": "Box"}, "by": args{"x": 40, "y": 0}}), "still where it was")
			a.contains(a.do("fill", filling("Phone", "5551234567")), `now holds "(555) 123-4567"`)
			a.fills("Count", "7", "7")
			a.fills("Speed", "Fast", "Fast")
			a.fills("Day", "01/02/2026", "01/02/2026")
		},
	})
}
