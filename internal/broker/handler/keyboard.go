package handler

import (
	"cmp"
	"context"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/input"
)

func init() {
	Register(action.TypeText, typeText).Check(func(args action.TypeTextArgs) error {
		return checkKeys(action.TypeText.Action, cmp.Or(args.SubmitKey, "Enter"))
	})
	Register(action.PressKey, pressKey).Check(func(args action.PressKeyArgs) error { return checkKeys(action.PressKey.Action, args.Key) })
	Register(action.Paste, paste)
}

func checkKeys(a *action.Action, combination string) error {
	if _, err := input.ParseKeys(combination); err != nil {
		return a.Misuse(err)
	}
	return nil
}

func pressKey(ctx context.Context, env *Env, args action.PressKeyArgs) (reply.Result, error) {
	keys, _ := input.ParseKeys(args.Key) // it has been checked
	typed := input.TextOf(keys)
	if strings.TrimSpace(typed) == "" { // characters could spell out anything
		env.account.key = args.Key
	}
	return env.perform(ctx, interaction{reply.Pressed, nil, args.IncludeSnapshot}, func(ctx context.Context, g gesture) error {
		if typed != "" && env.noteKeys(ctx, g.Tab, typed) {
			env.draft.keyed = typed
		}
		return g.Keyboard.Press(ctx, &env.Tabs.Desktop, keys...)
	})
}

func typeText(ctx context.Context, env *Env, args action.TypeTextArgs) (reply.Result, error) {
	keys, _ := input.ParseKeys(args.SubmitKey) // it has been checked, and may be none
	return env.perform(ctx, interaction{verb: reply.Typed}, func(ctx context.Context, g gesture) error {
		env.noteTyping(ctx, g.Tab, args.Text)
		if err := g.Keyboard.Type(ctx, args.Text); err != nil || keys == nil {
			return err
		}
		return g.Keyboard.Submit(ctx, &env.Tabs.Desktop, keys...)
	})
}

func paste(ctx context.Context, env *Env, args action.PasteArgs) (reply.Result, error) {
	return env.perform(ctx, interaction{reply.Pasted, nil, args.IncludeSnapshot}, func(ctx context.Context, g gesture) error {
		env.noteTyping(ctx, g.Tab, args.Text)
		return g.Keyboard.Paste(ctx, args.Text, args.HTML)
	})
}
