package record

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
)

// A secret that is shorter, such as {}, is no secret. One that is longer is no list of values.
const minSecretSize, maxSecretSize = 5, 1 << 20

// secrets are what no patch may hold.
type secrets struct {
	sums   []string
	values []secret.Value
}

// secretsOf returns those that were in a workspace during some runs. For a run whose copies are not kept,
// those that are there now stand in.
func (s *scanner) secretsOf(ctx context.Context, w *workspace.Workspace, runs []Run) (known secrets, err error) {
	runs = where(runs, func(r Run) bool { return r.Before != "" })
	looked := false
	for _, run := range runs {
		known.sums = append(known.sums, run.Secrets...)
		lacking := !run.Whole || run.After == "" || slices.ContainsFunc(run.Secrets, func(sum string) bool { return !s.copies.has(sum) })
		if lacking && !looked {
			now, _ := s.snapshot(ctx, w.At(cmp.Or(run.homeDir(), w.Dir)), scope{partial: true}) // the diff matters more
			known.sums, looked = append(known.sums, now.secrets...), true
		}
	}
	known.sums = sorted(known.sums)
	for _, sum := range known.sums {
		content, _ := os.ReadFile(s.copies.path(sum))                                // it may be too old
		content, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), content) // it replaces what it cannot read
		known.values = append(known.values, secret.Values(string(content))...)
	}
	if known.values == nil {
		return known, nil
	}
	samples, err := s.copies.templates(ctx, runs[0].Before)
	known.values = where(known.values, func(v secret.Value) bool { return !v.In(samples) })
	return known, err
}

// templates joins the files in a tree such as .env.example. What they held from the start is no secret.
func (s *copies) templates(ctx context.Context, tree string) (string, error) {
	all, err := s.trees.entries(ctx, tree, nil)
	if err != nil {
		return "", err
	}
	maps.DeleteFunc(all, func(name string, e entry) bool { return !secret.Template(name) || e.mode == standIn })
	var joined strings.Builder
	err = s.each(ctx, slices.Collect(maps.Values(all)), func(_ int, content []byte) error {
		joined.Write(content)
		return nil
	})
	return joined.String(), err
}

// copiedBy reports whether a side of a change is a secret under another name.
func (known secrets) copiedBy(c change) bool {
	return !secret.Template(c.path) && (among(known.sums, c.before.sum()) || among(known.sums, c.after.sum()))
}

func (known secrets) in(text string) bool {
	return slices.ContainsFunc(known.values, func(v secret.Value) bool { return v.In(text) })
}

// leaks reports whether a patch holds a secret's value. A binary one is packed, so its files are searched.
func (s *copies) leaks(ctx context.Context, known secrets, patch string, sides ...entry) (leaks bool, err error) {
	if known.values == nil || !strings.Contains(patch, binaryPatch) {
		return known.in(patch), nil
	}
	err = s.each(ctx, where(sides, entry.exists), func(_ int, content []byte) error {
		leaks = leaks || known.in(string(content))
		return nil
	})
	return leaks, err
}
