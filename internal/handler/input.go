package handler

import (
	"cmp"
	"context"
	"errors"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/tab"
)

func init() {
	Register(action.Click, click)
	Register(action.ClickAt, clickAt)
	Register(action.Scroll, scroll)
	Register(action.Fill, fill)
	Register(action.FillForm, fillForm)
	Register(action.TypeText, typeText).Check(checkSubmitKey)
	Register(action.PressKey, pressKey).Check(checkKey)
	Register(action.Hover, hover)
	Register(action.Drag, drag)
	Register(action.UploadFile, uploadFile)
}

func on(elements ...action.Element) []action.Element { return elements }

func clicks(double bool) int {
	if double {
		return 2
	}
	return 1
}

func click(ctx context.Context, env *Env, args action.ClickArgs) (reply.Result, error) {
	return env.perform(ctx, input{reply.Clicked, on(args.Element), args.IncludeSnapshot}, func(ctx context.Context, g gesture) error {
		return g.Page.Click(ctx, g.on[0].Element, clicks(args.DblClick))
	})
}

func clickAt(ctx context.Context, env *Env, args action.ClickAtArgs) (reply.Result, error) {
	return env.perform(ctx, input{reply.Clicked, nil, args.IncludeSnapshot}, func(ctx context.Context, g gesture) error {
		at := page.Point{X: args.X, Y: args.Y}
		if err := g.Page.CheckInView(ctx, at); err != nil {
			return err
		}
		return g.Page.ClickAt(ctx, at, clicks(args.DblClick))
	})
}

func hover(ctx context.Context, env *Env, args action.HoverArgs) (reply.Result, error) {
	return env.perform(ctx, input{reply.Hovered, on(args.Element), args.IncludeSnapshot}, func(ctx context.Context, g gesture) error {
		return g.Page.Hover(ctx, g.on[0].Element)
	})
}

func drag(ctx context.Context, env *Env, args action.DragArgs) (reply.Result, error) {
	return env.perform(ctx, input{reply.Dragged, on(args.From, args.To), args.IncludeSnapshot}, func(ctx context.Context, g gesture) error {
		return g.Page.Drag(ctx, g.on[0].Element, g.on[1].Element)
	})
}

func scroll(ctx context.Context, env *Env, args action.ScrollArgs) (reply.Result, error) {
	in := input{reply.Scrolled, nil, args.IncludeSnapshot}
	if args.Element.Given() {
		in.on = on(args.Element)
	}
	if in.on == nil || args.Amount != 0 {
		args.Direction = cmp.Or(args.Direction, "down")
	}
	return env.perform(ctx, in, func(ctx context.Context, g gesture) (err error) {
		var within *page.Element
		if in.on != nil {
			within = &g.on[0].Element
		}
		g.result.Position, err = g.Page.Scroll(ctx, within, args.Direction, args.Amount)
		return err
	})
}

func checkKeys(a *action.Action, combination string) error {
	if _, err := page.ParseKeys(combination); err != nil {
		return fault.New(fault.InvalidArguments, "%s: %v", a.Name, err).Advise("%s", a.Help())
	}
	return nil
}

func checkKey(args action.PressKeyArgs) error {
	return checkKeys(action.PressKey.Action, args.Key)
}

func pressKey(ctx context.Context, env *Env, args action.PressKeyArgs) (reply.Result, error) {
	keys, _ := page.ParseKeys(args.Key) // it has been checked
	return env.perform(ctx, input{reply.Pressed, nil, args.IncludeSnapshot}, func(ctx context.Context, g gesture) error {
		return g.Page.Press(ctx, keys...)
	})
}

func checkSubmitKey(args action.TypeTextArgs) error {
	return checkKeys(action.TypeText.Action, cmp.Or(args.SubmitKey, "Enter"))
}

func typeText(ctx context.Context, env *Env, args action.TypeTextArgs) (reply.Result, error) {
	keys, _ := page.ParseKeys(args.SubmitKey) // it has been checked, and may be none
	return env.perform(ctx, input{verb: reply.Typed}, func(ctx context.Context, g gesture) error {
		if err := g.Page.Type(ctx, args.Text); err != nil || keys == nil {
			return err
		}
		return g.Page.Press(ctx, keys...)
	})
}

func uploadFile(ctx context.Context, env *Env, args action.UploadFileArgs) (reply.Result, error) {
	return env.perform(ctx, input{reply.Attached, on(args.Element), args.IncludeSnapshot}, func(ctx context.Context, g gesture) error {
		return g.Page.Upload(ctx, g.on[0].Element, args.FilePaths)
	})
}

func fill(ctx context.Context, env *Env, args action.FillArgs) (reply.Result, error) {
	return env.perform(ctx, input{reply.Filled, on(args.Element), args.IncludeSnapshot}, func(ctx context.Context, g gesture) error {
		return g.fill(ctx, g.on[0], args.Value)
	})
}

func (g gesture) fill(ctx context.Context, field tab.Element, value string) error {
	g.NoteFilled(field)
	return g.Page.Fill(ctx, field.Element, value)
}

// fillForm finds each field at its turn, since filling one may reveal the next.
func fillForm(ctx context.Context, env *Env, args action.FillFormArgs) (reply.Result, error) {
	return env.perform(ctx, input{reply.Filled, nil, args.IncludeSnapshot}, func(ctx context.Context, g gesture) error {
		var known []page.Element
		for _, given := range args.Elements {
			if field, err := g.Element(given.Element.UID); err == nil {
				known = append(known, field.Element)
			}
		}
		g.Page.Prefetch(ctx, known)
		for i, given := range args.Elements {
			field, err := element(ctx, g.Tab, given.Element)
			if err == nil {
				err = g.fill(ctx, field, given.Value)
			}
			if coded, ok := errors.AsType[*fault.Error](err); ok {
				return coded.At("field %d of %d; those before it are filled", i+1, len(args.Elements))
			} else if err != nil {
				return err
			}
			g.result.Elements = append(g.result.Elements, field.Known)
		}
		return nil
	})
}
