package flow

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/emulate"
)

// emulate puts what only a whole context can have among the test's options.
func (s *spec) emulate(page string, step Step) (lines []string, err error) {
	e, fixed := step.Emulation, map[string]string{}
	for key, value := range map[string]string{"userAgent": e.UserAgent, "locale": e.Locale, "timezoneId": e.Timezone} {
		if value != "" {
			fixed[key] = js(value)
		}
	}
	for key, value := range map[string]bool{"isMobile": e.Viewport.Mobile, "hasTouch": e.Viewport.Touch} {
		if value {
			fixed[key] = "true"
		}
	}
	if e.Viewport.Scale > 1 {
		fixed["deviceScaleFactor"] = js(e.Viewport.Scale)
	}
	for _, key := range []string{"userAgent", "locale", "timezoneId", "isMobile", "hasTouch", "deviceScaleFactor"} {
		if fixed[key] != s.use[key] && (s.acted || step.Tab > 1) {
			return nil, errors.New("it cannot change " + key + " once a test has begun")
		} else if delete(s.use, key); fixed[key] != "" {
			s.use[key] = fixed[key]
		}
	}
	if e.CPUSlowdown > 1 || e.Network != "" && e.Network != "Offline" || e.Media.Contrast == "less" || e.Media.Contrast == "custom" {
		return nil, errors.New("it does not throttle, and knows only two contrasts")
	}

	last := s.emulated[step.Tab]
	s.emulated[step.Tab] = e
	if v := e.Screen(); v != last.Screen() {
		lines = append(lines, await(page+".setViewportSize", object("width", js(cmp.Or(v.Width, 1280)), "height", js(cmp.Or(v.Height, 720)))))
	}
	if e.Media != last.Media {
		feature := func(now, before string) string {
			if now == before {
				return ""
			}
			return strings.Replace(js(now), `""`, "null", 1)
		}
		lines = append(lines, await(page+".emulateMedia", object("colorScheme", feature(e.Media.ColorScheme, last.Media.ColorScheme),
			"forcedColors", feature(e.Media.ForcedColors, last.Media.ForcedColors), "contrast", feature(e.Media.Contrast, last.Media.Contrast),
			"reducedMotion", feature(e.Media.ReducedMotion, last.Media.ReducedMotion))))
	}
	if e.Network != last.Network {
		lines = append(lines, await(page+".context().setOffline", js(e.Network != "")))
	}
	if p := e.Position; p != nil {
		lines = append(lines, await(page+".context().grantPermissions", `["geolocation"]`),
			await(page+".context().setGeolocation", object("latitude", js(p.Latitude), "longitude", js(p.Longitude))))
	} else if last.Position != nil {
		lines = append(lines, await(page+".context().clearPermissions"))
	}
	if e.Passkey != last.Passkey {
		s.counters++
		session := fmt.Sprint("devtools", s.counters)
		lines = append(lines, "const "+session+" = "+await(page+".context().newCDPSession", page))
		for _, command := range emulate.Authenticator(true) {
			lines = append(lines, await(session+".send", js(command.Method), js(command.Params)))
		}
		if !e.Passkey {
			return nil, errors.New("it keeps its authenticator")
		}
	}
	if step.Args.Has("extraHttpHeaders") {
		if last.Headers != nil {
			lines = append(lines, await(page+".unrouteAll"))
		}
		lines = append(lines, await(page+".route", s.onOwnSites(),
			"(route) => route.fallback({ headers: { ...route.request().headers(), ..."+data(step.Args["extraHttpHeaders"])+" } })"))
	}
	return lines, nil
}

// onOwnSites returns a function that tells the addresses on the sites which the flow loads.
func (s *spec) onOwnSites() string {
	sites := []any{}
	for _, step := range s.Steps {
		if _, name, ok := strings.Cut(emulate.SiteOf(step.Args.String("url")), "://"); ok && step.starts() && !slices.Contains(sites, any(name)) {
			sites = append(sites, name)
		}
	}
	return `({ hostname }) => hostname === URL.parse(process.env.BASE_URL ?? "")?.hostname || ` +
		js(sites) + `.some((site) => ("." + hostname).endsWith("." + site))`
}

// data writes JSON that was given as a string.
func data(given any) string {
	written, ok := given.(string)
	if !ok || strings.Contains(written, "__proto__") { // which a literal would not keep
		return "JSON.parse(" + js(given) + ")"
	}
	value, _ := action.Decode([]byte(cmp.Or(written, "{}"))) // it has been checked
	return js(value)
}

// mock replaces the rules in every context.
func (s *spec) mock(rules []any) (lines []string) {
	had := len(s.rules) > 0
	s.rules, s.use["serviceWorkers"] = rules, `"block"`
	for _, tab := range append([]int{0}, slices.Sorted(maps.Keys(s.contexts))...) {
		context := cmp.Or(s.contexts[tab], "context")
		if had {
			lines = append(lines, await(context+".unrouteAll"))
		}
		lines = append(lines, s.routes(context)...)
	}
	return lines
}

// routes adds the rules last first, since there the last that fits counts.
func (s *spec) routes(context string) (lines []string) {
	var refusals []string
	for _, given := range slices.Backward(s.rules) {
		rule, archive := given.(action.Args), ""
		if rule.Has("times") && context != "context" {
			s.note("Playwright counts a rule's times apart in each isolated context.")
		}
		if rule.Has("har") {
			s.counters++
			archive = fmt.Sprint("har", s.counters)
			refusal := action.Args{"url": rule["url"], "method": rule["method"]}
			refusals = slices.Concat(refusals, []string{s.openArchive(archive, rule)}, s.route(context, refusal, archive+".refuse(route)"))
			archive += ".answer(route)"
		}
		lines = append(lines, s.route(context, rule, archive)...)
	}
	return append(refusals, lines...)
}

// archiveText defines the function that answers from a HAR file as we do. Playwright's own gives every request the first answer.
//
//go:embed archive.txt
var archiveText string

func (s *spec) openArchive(name string, rule action.Args) string {
	s.usesArchive = true
	moves := []string{"[" + js(s.base) + ", baseURL]"}
	if rebase, ok := rule["rebase"].(action.Args); ok {
		moves = slices.Insert(moves, 0, js([]any{rebase["from"], rebase["to"]}))
	}
	return fmt.Sprintf("const %s = archive(%s, [%s]);", name, s.path(rule["har"]), strings.Join(moves, ", "))
}

// route adds one rule. answer is the expression that answers, or "" if the rule says what that is.
func (s *spec) route(context string, rule action.Args, answer string) (lines []string) {
	pattern := `"**"`
	if given(rule, "url") != "" {
		pattern = s.pattern(rule["url"])
	}
	switch {
	case answer != "":
		if rule.Has("times") {
			s.note("Playwright counts the requests that a HAR file lacks among a rule's times.")
		}
	case rule.Bool("abort"):
		answer = "route.abort()"
	default:
		answer = s.fulfilment(rule)
	}
	var steps []string
	times := given(rule, "times")
	if method := strings.ToUpper(rule.String("method")); method != "" {
		unfit := "route.request().method() !== " + js(method)
		if times != "" { // its own count would include the other methods
			s.counters++
			lines = append(lines, fmt.Sprintf("let left%d = %s;", s.counters, times))
			unfit, times = fmt.Sprintf("%s || left%d-- <= 0", unfit, s.counters), ""
		}
		steps = append(steps, "if ("+unfit+") return route.fallback();")
	}
	if delay := given(rule, "delay"); delay != "" {
		steps = append(steps, "await new Promise((resolve) => setTimeout(resolve, "+delay+")); // a slow server")
	}
	options := object("times", times)
	if steps == nil {
		return append(lines, await(context+".route", pattern, "(route) => "+answer, options))
	}
	lines = append(lines, "await "+context+".route("+pattern+", async (route) => {")
	for _, step := range append(steps, "await "+answer+";") {
		lines = append(lines, "  "+step)
	}
	return append(lines, strings.TrimSuffix("}, "+options, ", ")+");")
}

func (s *spec) fulfilment(rule action.Args) string {
	var headers, json, path string
	if given(rule, "headers") != "" {
		headers = data(rule["headers"])
		if values, ok := action.Unquote(rule["headers"]).(map[string]any); ok { // which must all be strings there
			for name, value := range values {
				values[name] = fmt.Sprint(value)
			}
			headers = js(values)
		}
	}
	if rule.Has("json") {
		json = data(rule["json"])
	}
	if rule.Has("filePath") {
		path = s.path(rule["filePath"])
	}
	body := given(rule, "body")
	if rule["body"] == "" && json+path == "" {
		body = `""`
	}
	if options := object("status", given(rule, "status"), "headers", headers, "json", json, "body", body, "path", path); options != "" {
		return "route.fulfill(" + options + ")"
	}
	return "route.continue()"
}
