package flow

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

// maxDialogs is how many of one script's dialogs a test answers.
const maxDialogs = 10

// step returns the statements for one, and for the dialogs that it opens. An error says why it has no equivalent.
func (s *spec) step(step Step, dialogs []Step) (lines []string, err error) {
	if step.starts() && s.pages[step.Tab] == "" {
		lines = s.open(step)
	}
	page := s.pages[step.Tab]
	if step.Dialogs > maxDialogs {
		return nil, errors.New("it opens too many dialogs")
	} else if dialogs = append(answered(step), dialogs...); len(dialogs) > 0 {
		lines = append(lines, onDialogs(cmp.Or(s.pages[dialogs[0].Tab], page), dialogs))
	}
	var arrivals []string
	for i, popup := range step.Popups {
		name := fmt.Sprint("page", popup)
		if s.pages[popup] = name; i > 0 {
			return nil, errors.New("it opens several popups")
		}
		lines = append(lines, fmt.Sprintf(`const %sOpens = %s.waitForEvent("popup");`, name, page))
		arrivals = append(arrivals, fmt.Sprintf("const %s = await %[1]sOpens;", name))
	}
	own, err := s.statements(page, step)
	s.acted = s.acted || step.Action.Class == action.Writes && !step.is(action.NavigatePage.Action, action.NewPage.Action, action.MockRequests.Action)
	return slices.Concat(lines, own, arrivals), err
}

// open names a step's new tab. The first is the test's own, which starts signed out as an isolated one does.
func (s *spec) open(step Step) []string {
	name, identity := fmt.Sprint("page", step.Tab), step.Args.String("identity")
	if step.Tab == 1 {
		name = "page"
	}
	switch s.pages[step.Tab] = name; {
	case identity != "":
		s.note(fmt.Sprintf("It needs `opencode-browser identity export %s %[1]s.json`.", identity))
		if step.Tab > 1 {
			return s.openApart(step.Tab, object("storageState", js(identity+".json")))
		}
		s.use["storageState"] = js(identity + ".json")
	case step.Tab > 1 && step.Args.String("isolatedContext") != "":
		return s.openApart(step.Tab, "")
	case step.Tab > 1:
		return []string{"const " + name + " = await context.newPage();"}
	}
	return nil
}

// openApart gives a tab a context of its own, which has none of the test's routes.
func (s *spec) openApart(tab int, options string) []string {
	s.contexts[tab] = s.pages[tab] + ".context()"
	return append([]string{"const " + s.pages[tab] + " = " + await("browser.newPage", options)}, s.routes(s.contexts[tab])...)
}

// answered returns as steps the answers that a script's dialogs got.
func answered(step Step) []Step {
	args := action.Args{"action": "accept"}
	switch given := step.Args["dialogAction"]; given {
	case nil, "", "accept":
	case "dismiss":
		args["action"] = given
	default:
		args["promptText"] = given
	}
	return slices.Repeat([]Step{{Args: args, Tab: step.Tab}}, step.Dialogs)
}

func onDialogs(page string, dialogs []Step) string {
	args, answer := dialogs[0].Args, "dialog.dismiss()"
	if args.String("action") == "accept" {
		answer = "dialog.accept(" + cmp.Or(given(args, "promptText"), "dialog.defaultValue()") + ")"
	}
	if len(dialogs) > 1 {
		answer = "{ " + onDialogs(page, dialogs[1:]) + " return " + answer + "; }"
	}
	return page + `.once("dialog", (dialog) => ` + answer + ");"
}

func one(line string) ([]string, error) { return []string{line}, nil }

func (s *spec) statements(page string, step Step) ([]string, error) {
	args := step.Args
	var element string
	if args.Has("target") {
		element = locator(page, args["target"])
	}
	switch step.Action {
	case action.NavigatePage.Action, action.NewPage.Action:
		return s.navigate(page, args)
	case action.ClosePage.Action:
		delete(s.contexts, step.Tab)
		return one(await(page + ".close"))
	case action.WaitFor.Action:
		return s.assertions(page, element, args), nil
	case action.Click.Action:
		return one(await(element+".click", object("button", given(args, "button"), "modifiers", given(args, "modifiers"), "clickCount", clicks(args))))
	case action.ClickAt.Action:
		if !args.Has("modifiers") {
			return one(await(page+".mouse.click", js(args["x"]), js(args["y"]), object("button", given(args, "button"), "clickCount", clicks(args))))
		}
	case action.Hover.Action:
		return one(await(element + ".hover"))
	case action.Mouse.Action:
		return mouse(page, args), nil
	case action.Scroll.Action:
		if element != "" && !args.Has("direction") {
			return one(await(element + ".scrollIntoViewIfNeeded"))
		}
		return nil, errors.New("which pane scrolls, and how far, is ours to decide")
	case action.Drag.Action:
		if args.Has("from_target") && args.Has("to_target") {
			return one(await(locator(page, args["from_target"])+".dragTo", locator(page, args["to_target"])))
		}
		return nil, errors.New("it drags by points")
	case action.Fill.Action:
		return s.fill(page, []any{args})
	case action.FillForm.Action:
		return s.fill(page, args["elements"].([]any))
	case action.TypeText.Action:
		lines := []string{await(page+".keyboard.type", js(args["text"]))}
		if key := given(args, "submitKey"); key != "" {
			lines = append(lines, await(page+".keyboard.press", key))
		}
		return lines, nil
	case action.PressKey.Action:
		if key := []rune(args.String("key")); len(key) == 1 && key[0] > unicode.MaxASCII { // which its keyboard lacks
			return one(await(page+".keyboard.type", js(args["key"])))
		}
		return one(await(page+".keyboard.press", js(args["key"])))
	case action.UploadFile.Action:
		return s.upload(page, element, args), nil
	case action.ResizePage.Action:
		return one(await(page+".setViewportSize", object("width", js(args["width"]), "height", js(args["height"]))))
	case action.Emulate.Action:
		return s.emulate(page, step)
	case action.EvaluateScript.Action:
		return script(page, args)
	case action.SetStorage.Action:
		return one(setStorage(page, args))
	case action.MockRequests.Action:
		return s.mock(args["rules"].([]any)), nil
	}
	return nil, errors.New("it has no such call")
}

func (s *spec) navigate(page string, args action.Args) ([]string, error) {
	address := args["url"]
	if rest, ok := text.CutOrigin(args.String("url"), s.base); ok && !strings.HasPrefix(rest, "//") {
		address = cmp.Or(rest, "/")
	}
	switch method := map[string]string{"back": ".goBack", "forward": ".goForward", "reload": ".reload"}[args.String("type")]; {
	case given(args, "initScript") != "":
		return nil, errors.New("its scripts last beyond one navigation")
	case method != "":
		return one(await(page + method))
	case address == "about:blank" && !s.acted:
		return nil, nil
	}
	return one(await(page+".goto", js(address)))
}

func setStorage(page string, args action.Args) string {
	switch kind, name := args.String("type"), js(args["name"]); {
	case kind == "cookie" && args.Bool("remove"):
		return await(page+".context().clearCookies", object("name", name))
	case kind == "cookie":
		return await(page+".context().addCookies", "["+object("name", name, "value", js(args["value"]), "url", `new URL("/", `+page+".url()).href")+"]")
	case args.Bool("remove"):
		return await(page+".evaluate", "(name) => "+kind+"Storage.removeItem(name)", name)
	default:
		return await(page+".evaluate", "([name, value]) => "+kind+"Storage.setItem(name, value)", js([]any{args["name"], args["value"]}))
	}
}

func clicks(args action.Args) string {
	if args.Bool("dblClick") {
		return "2"
	}
	return given(args, "clickCount")
}

func mouse(page string, args action.Args) (lines []string) {
	if args.Has("x") {
		lines = append(lines, await(page+".mouse.move", js(args["x"]), js(args["y"])))
	}
	switch kind := args.String("type"); kind {
	case "wheel":
		lines = append(lines, await(page+".mouse.wheel", cmp.Or(given(args, "deltaX"), "0"), cmp.Or(given(args, "deltaY"), "0")))
	case "down", "up":
		lines = append(lines, await(page+".mouse."+kind, object("button", given(args, "button"))))
	}
	return lines
}

func (s *spec) fill(page string, fields []any) (lines []string, err error) {
	for _, field := range fields {
		args := field.(action.Args)
		t, element, value := args["target"].(*Target), locator(page, args["target"]), js(cmp.Or(args["values"], args["value"]))
		if name := args.String("secret"); name != "" {
			if value = variableFor("secret "+name, "SECRET").Name; !slices.Contains(s.Variables, value) {
				s.Variables = append(slices.Clip(s.Variables), value)
			}
		}
		option := locator(page, &Target{Role: "option", Frames: t.Frames})
		option = strings.TrimSuffix(option, ")") + ", " + object("name", value, "exact", "true") + ")"
		switch {
		case t.Kind == "select":
			if _, secret := args["value"].(Variable); t.Picks != nil && !secret { // a bare string fits a value too
				value = js(t.Picks)
			}
			lines = append(lines, await(element+".selectOption", value))
		case t.Kind == "toggle" && strings.EqualFold(args.String("value"), "false"):
			lines = append(lines, await(element+".uncheck"))
		case t.Kind == "toggle":
			lines = append(lines, await(element+".check"))
		case args.Has("values"):
			return nil, errors.New("a widget's list takes several options in its own way")
		case t.Kind == "text" || t.Kind == "native" || t.Kind == "editor":
			lines = append(lines, await(element+".fill", value))
		case t.Kind == "dropDown":
			lines = append(lines, await(element+".click"), await(option+".click"))
		case t.Kind == "combobox":
			lines = append(lines, await(element+".fill", value), await(option+".click"))
		default:
			return nil, errors.New("the widget takes its value in its own way")
		}
	}
	return lines, nil
}

func (s *spec) upload(page, element string, args action.Args) []string {
	var paths []string
	for _, path := range args["filePaths"].([]any) {
		paths = append(paths, s.path(path))
	}
	files := "[" + strings.Join(paths, ", ") + "]"
	if args["target"].(*Target).Kind == "file" {
		return []string{await(element+".setInputFiles", files)}
	}
	return []string{fmt.Sprintf(`await Promise.all([%s.waitForEvent("filechooser").then((chooser) => chooser.setFiles(%s)), %s.click()]);`, page, files, element)}
}

var functionStart = regexp.MustCompile(`^\s*(async\b|function\b|(\([^()]*\)|\w+)\s*=>)`)

// code writes the session's own function, or an expression as one.
func code(given any) string {
	source, ok := given.(string)
	if !ok {
		return "`(${" + js(given) + "})()`"
	}
	if source = strings.TrimRight(source, "; \t\r\n"); strings.Contains(source, "//") {
		source += "\n"
	}
	if functionStart.MatchString(source) {
		return source
	}
	return "() => (" + source + ")"
}

func script(page string, args action.Args) ([]string, error) {
	elements, _ := args["args"].([]any)
	switch {
	case args.Has("sourcePath") || len(elements) > 1:
		return nil, errors.New("it runs a file, or takes several elements")
	case args.String("format") == "script":
		return one(await(page+".evaluate", js(args["function"])))
	case len(elements) == 1:
		page = locator(page, elements[0])
	}
	return one(await(page+".evaluate", code(args["function"])))
}
