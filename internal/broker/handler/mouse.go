package handler

import (
	"cmp"
	"context"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
)

func init() {
	Register(action.Click, click)
	Register(action.ClickAt, clickAt)
	Register(action.Hover, hover)
	Register(action.Drag, drag)
	Register(action.Mouse, mouse)
	Register(action.Scroll, scroll)
}

func clickOf(args action.Clicking) page.Click {
	c := page.Click{Button: page.Button(args.Button), Count: args.ClickCount}
	if args.DblClick {
		c.Count = 2
	}
	for _, name := range args.Modifiers {
		keys, _ := page.ParseKeys(name) // it is one of four
		c.Modifiers = append(c.Modifiers, keys...)
	}
	return c
}

func click(ctx context.Context, env *Env, args action.ClickArgs) (reply.Result, error) {
	return env.perform(ctx, input{reply.Clicked, on(args.Element), args.IncludeSnapshot}, func(ctx context.Context, g gesture) error {
		return g.Page.Click(ctx, g.on[0].Element, clickOf(args.Clicking))
	})
}

func clickAt(ctx context.Context, env *Env, args action.ClickAtArgs) (reply.Result, error) {
	return env.perform(ctx, input{reply.Clicked, nil, args.IncludeSnapshot}, func(ctx context.Context, g gesture) error {
		return g.Page.ClickAt(ctx, page.Point(args.Point), clickOf(args.Clicking))
	})
}

func hover(ctx context.Context, env *Env, args action.HoverArgs) (reply.Result, error) {
	return env.perform(ctx, input{reply.Hovered, on(args.Element), args.IncludeSnapshot}, func(ctx context.Context, g gesture) error {
		return g.Page.Hover(ctx, g.on[0].Element)
	})
}

func drag(ctx context.Context, env *Env, args action.DragArgs) (reply.Result, error) {
	return env.perform(ctx, input{reply.Dragged, on(args.From, args.To), args.IncludeSnapshot}, func(ctx context.Context, g gesture) error {
		from := page.Place{Element: g.on[0].OrNil(), Point: page.Point(*cmp.Or(args.FromPoint, new(action.Point)))}
		to := page.Place{Element: g.on[1].OrNil(), Point: page.Point(*cmp.Or(args.ToPoint, args.By, new(action.Point))), Relative: args.By != nil}
		return g.Page.Drag(ctx, from, to)
	})
}

var mouseVerbs = map[string]reply.Verb{"move": reply.MovedMouse, "down": reply.HeldButton, "up": reply.ReleasedButton, "wheel": reply.Scrolled}

func mouse(ctx context.Context, env *Env, args action.MouseArgs) (reply.Result, error) {
	return env.perform(ctx, input{mouseVerbs[args.Type], nil, args.IncludeSnapshot}, func(ctx context.Context, g gesture) (err error) {
		if args.X != nil {
			err = g.Page.MoveMouse(ctx, page.Point{X: *args.X, Y: *args.Y})
		}
		switch {
		case err != nil:
		case args.Type == "down":
			err = g.Page.HoldButton(ctx, page.Button(args.Button))
		case args.Type == "up":
			err = g.Page.ReleaseButton(ctx, page.Button(args.Button))
		case args.Type == "wheel":
			g.result.Position, err = g.Page.Wheel(ctx, page.Point{X: args.DeltaX, Y: args.DeltaY})
		}
		return err
	})
}

func scroll(ctx context.Context, env *Env, args action.ScrollArgs) (reply.Result, error) {
	if !args.Element.Given() || args.Amount != 0 {
		args.Direction = cmp.Or(args.Direction, "down")
	}
	return env.perform(ctx, input{reply.Scrolled, on(args.Element), args.IncludeSnapshot}, func(ctx context.Context, g gesture) (err error) {
		g.result.Position, err = g.Page.Scroll(ctx, g.on[0].OrNil(), args.Direction, args.Amount)
		return err
	})
}
