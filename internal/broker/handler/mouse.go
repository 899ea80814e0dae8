package handler

import (
	"cmp"
	"context"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/input"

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

func clickOf(args action.Clicking) input.Click {
	c := input.Click{Button: input.Button(args.Button), Count: args.ClickCount}
	if args.DblClick {
		c.Count = 2
	}
	for _, name := range args.Modifiers {
		keys, _ := input.ParseKeys(name) // it is one of four
		c.Modifiers = append(c.Modifiers, keys...)
	}
	return c
}

func click(ctx context.Context, env *Env, args action.ClickArgs) (reply.Result, error) {
	return env.perform(ctx, interaction{reply.Clicked, on(args.Element), args.IncludeSnapshot}, func(ctx context.Context, g gesture) error {
		return g.Mouse.Click(ctx, g.on[0].Element, clickOf(args.Clicking))
	})
}

func clickAt(ctx context.Context, env *Env, args action.ClickAtArgs) (reply.Result, error) {
	return env.perform(ctx, interaction{reply.Clicked, nil, args.IncludeSnapshot}, func(ctx context.Context, g gesture) error {
		return g.Mouse.ClickAt(ctx, page.Point(args.Point), clickOf(args.Clicking))
	})
}

func hover(ctx context.Context, env *Env, args action.HoverArgs) (reply.Result, error) {
	return env.perform(ctx, interaction{reply.Hovered, on(args.Element), args.IncludeSnapshot}, func(ctx context.Context, g gesture) error {
		return g.Mouse.Hover(ctx, g.on[0].Element)
	})
}

func drag(ctx context.Context, env *Env, args action.DragArgs) (reply.Result, error) {
	return env.perform(ctx, interaction{reply.Dragged, on(args.From, args.To), args.IncludeSnapshot}, func(ctx context.Context, g gesture) error {
		from := input.Place{Element: g.on[0].OrNil(), Point: page.Point(*cmp.Or(args.FromPoint, new(action.Point)))}
		to := input.Place{Element: g.on[1].OrNil(), Point: page.Point(*cmp.Or(args.ToPoint, args.By, new(action.Point))), Relative: args.By != nil}
		return g.Mouse.Drag(ctx, from, to)
	})
}

var mouseVerbs = map[string]reply.Verb{"move": reply.MovedMouse, "down": reply.HeldButton, "up": reply.ReleasedButton, "wheel": reply.Scrolled}

func mouse(ctx context.Context, env *Env, args action.MouseArgs) (reply.Result, error) {
	return env.perform(ctx, interaction{mouseVerbs[args.Type], nil, args.IncludeSnapshot}, func(ctx context.Context, g gesture) (err error) {
		if args.X != nil {
			err = g.Mouse.MoveTo(ctx, page.Point{X: *args.X, Y: *args.Y})
		}
		switch {
		case err != nil:
		case args.Type == "down":
			err = g.Mouse.HoldButton(ctx, input.Button(args.Button))
		case args.Type == "up":
			err = g.Mouse.ReleaseButton(ctx, input.Button(args.Button))
		case args.Type == "wheel":
			g.result.Position, err = g.Mouse.Wheel(ctx, page.Point{X: args.DeltaX, Y: args.DeltaY})
		}
		return err
	})
}

func scroll(ctx context.Context, env *Env, args action.ScrollArgs) (reply.Result, error) {
	if !args.Element.Given() || args.Amount != 0 {
		args.Direction = cmp.Or(args.Direction, "down")
	}
	return env.perform(ctx, interaction{reply.Scrolled, on(args.Element), args.IncludeSnapshot}, func(ctx context.Context, g gesture) (err error) {
		g.result.Position, err = g.Mouse.Scroll(ctx, g.on[0].OrNil(), args.Direction, args.Amount)
		return err
	})
}
