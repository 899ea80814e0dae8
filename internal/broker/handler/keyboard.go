package handler

import (
	"cmp"
	"context"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
)

func init() {
	Register(action.TypeText, typeText).Check(checkSubmitKey)
	Register(action.PressKey, pressKey).Check(checkKey)
	Register(action.Paste, paste)
}

func checkKeys(a *action.Action, combination string) error {
	if _, err := page.ParseKeys(combination); err != nil {
		return a.Misuse(err)
	}
	return nil
}

func checkKey(args action.PressKeyArgs) error {
	return checkKeys(action.PressKey.Action, args.Key)
}

func pressKey(ctx context.Context, env *Env, args action.PressKeyArgs) (reply.Result, error) {
	keys, _ := page.ParseKeys(args.Key) // it has been checked
	return env.perform(ctx, input{reply.Pressed, nil, args.IncludeSnapshot}, func(ctx context.Context, g gesture) error {
		if typed := page.TextOf(keys); typed != "" && g.Page.FocusIsSecret(ctx) {
			env.keyed = typed
		}
		return g.Page.Press(ctx, &env.Tabs.Desktop, keys...)
	})
}

func checkSubmitKey(args action.TypeTextArgs) error {
	return checkKeys(action.TypeText.Action, cmp.Or(args.SubmitKey, "Enter"))
}

func typeText(ctx context.Context, env *Env, args action.TypeTextArgs) (reply.Result, error) {
	keys, _ := page.ParseKeys(args.SubmitKey) // it has been checked, and may be none
	return env.perform(ctx, input{verb: reply.Typed}, func(ctx context.Context, g gesture) error {
		env.noteTyping(ctx, g.Tab, args.Text)
		if err := g.Page.Type(ctx, args.Text); err != nil || keys == nil {
			return err
		}
		return g.Page.Press(ctx, &env.Tabs.Desktop, keys...)
	})
}

func paste(ctx context.Context, env *Env, args action.PasteArgs) (reply.Result, error) {
	return env.perform(ctx, input{reply.Pasted, nil, args.IncludeSnapshot}, func(ctx context.Context, g gesture) error {
		env.noteTyping(ctx, g.Tab, args.Text)
		return g.Page.Paste(ctx, args.Text, args.HTML)
	})
}
