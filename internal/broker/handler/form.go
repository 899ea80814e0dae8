package handler

import (
	"context"
	"errors"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
)

func init() {
	Register(action.Fill, fill)
	Register(action.FillForm, fillForm)
	Register(action.UploadFile, uploadFile)
}

func uploadFile(ctx context.Context, env *Env, args action.UploadFileArgs) (reply.Result, error) {
	return env.perform(ctx, interaction{reply.Attached, on(args.Element), args.IncludeSnapshot}, func(ctx context.Context, g gesture) error {
		return g.Form.Upload(ctx, g.on[0].Element, args.FilePaths)
	})
}

func fill(ctx context.Context, env *Env, args action.FillArgs) (reply.Result, error) {
	return env.perform(ctx, interaction{reply.Filled, on(args.Element), args.IncludeSnapshot}, func(ctx context.Context, g gesture) error {
		return env.fill(ctx, g, g.on[0], args.Field)
	})
}

func (env *Env) fill(ctx context.Context, g gesture, field tab.Element, given action.Field) error {
	g.Tree.NoteFilled(field)
	env.noteFilling(ctx, field, given)
	if target := env.draft.targets[keyOf(given.Element)]; target != nil && target.Kind == "select" && given.Secret == "" {
		defer func() { target.Picks = g.Form.Picks }()
	}
	if given.Secret != "" {
		return g.Form.FillSecret(ctx, field.Element, func(ctx context.Context, origin string) (string, error) {
			value, err := env.Vault.For(ctx, given.Secret, origin)
			if err == nil {
				env.NoteSecret(given.Secret, value)
			}
			return value, err
		})
	}
	if given.Values != nil {
		return g.Form.Choose(ctx, field.Element, given.Values)
	}
	return g.Form.Fill(ctx, field.Element, given.Value)
}

// fillForm finds each field at its turn, since filling one may reveal the next.
func fillForm(ctx context.Context, env *Env, args action.FillFormArgs) (reply.Result, error) {
	return env.perform(ctx, interaction{reply.Filled, nil, args.IncludeSnapshot}, func(ctx context.Context, g gesture) error {
		var known []page.Element
		for _, given := range args.Elements {
			if field, err := g.Tree.Element(given.Element.UID); err == nil {
				known = append(known, field.Element)
			}
		}
		page.Prefetch(ctx, known...)
		for i, given := range args.Elements {
			field, err := env.element(ctx, g.Tab, given.Element)
			if err == nil {
				err = env.fill(ctx, g, field, given)
			}
			if coded, ok := errors.AsType[*fault.Error](err); ok {
				return coded.At("field %d of %d; those before it are filled", i+1, len(args.Elements))
			} else if err != nil {
				return err
			}
		}
		return nil
	})
}
