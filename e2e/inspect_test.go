package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const shopCSS = `@layer base { .buy { color: gray !important; margin: 9px } }
main { font-size: 20px; border: 1px solid }
.buy { color: red !important; padding: 1px; width: 10px }
@media (min-width: 100px) {
  .buy { width: 90px; font-size: inherit }
}
#buy { padding: 4px; margin-top: 2px }
`

const shopJSX = `import { createRoot } from "react-dom/client";
import { Button } from "@mui/material";
function pay() {
  fetch("pay");
}
const Cart = () => <Button onClick={pay}>Pay</Button>;
const App = () => <Cart />;
createRoot(document.body.appendChild(document.createElement("div"))).render(<App />);
`

func TestInspect(t *testing.T) {
	inOneBrowser(newShared(t), map[string]func(*agent){
		"the rules that win": func(a *agent) {
			a.write(filepath.Join(a.project, "shop.css"), shopCSS)
			a.mux.Handle("/shop.css", filesIn(a.project))
			url := a.page("<link rel=stylesheet href=/shop.css><main><button id=buy class=buy style='height:30px'>Buy</button></main>\n<script>\nbuy.onclick = () => {}</script>")
			a.open(url)
			said := a.do("inspect", target("button", "Buy"))
			_, said, _ = strings.Cut(said, `<button#buy> "Buy", 90x30 at `)
			_, said, _ = strings.Cut(said, "\n")
			a.equal(said, `Source: the page does not tell. A development build of React, Vue or Svelte does.
Listeners:
- click: `+url+`:3 (as served)
CSS in force:
- its style attribute { height: 30px }
- #buy { padding: 4px; margin-top: 2px } shop.css:7
- @media (min-width: 100px) .buy { width: 90px } shop.css:5
- .buy { margin: 9px; color: gray !important } shop.css:1
- main { font-size: 20px } shop.css:2, inherited`)
		},
		"a library's button": func(a *agent) {
			a.write(filepath.Join(a.project, "src/shop.jsx"), shopJSX)
			build := exec.Command(filepath.Join(repo, "e2e/node_modules/.bin/esbuild"), "src/shop.jsx", "--bundle", "--sourcemap", "--jsx=automatic", "--jsx-dev", "--outdir=built")
			build.Dir, build.Env = a.project, append(os.Environ(), "NODE_PATH="+filepath.Join(repo, "e2e/node_modules"))
			a.must(build.Run())
			a.mux.Handle("/built/", filesIn(a.project))
			a.open(a.page(`<body><script src=/built/shop.js></script>`))
			a.contains(a.do("inspect", target("button", "Pay")), "Source: src/shop.jsx:6 in Cart (inside <Button>), used at src/shop.jsx:7 in App", "Listeners:\n- click: src/shop.jsx:3\nCSS", "made by a script")
			a.do("click", target("button", "Pay"))
			request := a.match(`reqid=(\d+) GET \S+/pay `, a.do("list_network_requests", nil))
			a.contains(a.do("get_network_request", args{"reqid": request}), "### Sent by\nat pay (src/shop.jsx:4:3)\n###")
		},
		"a path outside the rules is shown and not read": func(a *agent) {
			inside, outside, secret := filepath.Join(a.project, "In.vue"), filepath.Join(a.mkdir("other"), "Out.vue"), filepath.Join(a.project, ".env")
			for file, want := range map[string]string{inside: "In.vue:2 in", outside: outside + " (line unknown)", secret: ".env (line unknown)"} {
				a.write(file, "<template>\n<button>Go</button></template>")
				a.open(a.page(`<button id=go>Go</button><script>go.__vnode = {ctx: {type: {__file: %q}}}</script>`, file))
				a.contains(a.do("inspect", target("button", "Go")), "Source: "+want)
			}
		},
	})
}
