package record

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

// planMoves adds to a plan what puts back the refs that some runs took away.
func (p *Plan) planMoves(ctx context.Context, runs []Run) {
	whole := map[string]*Repository{}
	for _, run := range runs {
		for _, r := range run.Repositories {
			if whole[r.Dir] == nil {
				whole[r.Dir] = &Repository{Dir: r.Dir, Own: true}
			}
			all := whole[r.Dir]
			all.Moves, all.Packs, all.Own = append(all.Moves, r.Moves...), sorted(all.Packs, r.Packs), all.Own && r.Own
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(whole)) {
		r := *whole[dir]
		if r.Moves = repo(dir).reverse(ctx, r.Moves); r.Moves != nil {
			p.Repositories = append(p.Repositories, r)
		}
	}
}

// reverse returns the moves that take some back. A ref that has been moved since stays, and its old commit gets a new name.
func (r repo) reverse(ctx context.Context, moves []Move) (back []Move) {
	var joined []Move
	for _, m := range moves {
		if i := slices.IndexFunc(joined, func(first Move) bool { return first.Name == m.Name && first.After == m.Before }); i >= 0 {
			joined[i].After = m.After
		} else {
			joined = append(joined, m)
		}
	}
	now, _ := r.refs(ctx)
	taken := map[string]bool{}
	for _, m := range joined {
		present := now[m.Name]
		switch {
		case present == m.Before:
		case (present == m.After || present == "") && !taken[m.Name] && !obstructed(now, m.Name):
			back, taken[m.Name] = append(back, Move{m.Name, present, m.Before}), true
		case m.Loses() && !strings.HasPrefix(m.Name, stashPrefix) && !r.advances(ctx, m.Name, m.Before, present):
			name := m.Name + "-" + short(m.Before)
			if m.Name == head || obstructed(now, name) {
				name = "refs/heads/restored-" + short(m.Before)
			}
			if now[name] == "" && !taken[name] {
				back, taken[name] = append(back, Move{name, "", m.Before}), true
			}
		}
	}
	// HEAD needs no commit, so it goes first. Stashes go in the order in which they were made.
	slices.SortStableFunc(back, func(a, b Move) int { return strings.Compare(a.order(), b.order()) })
	return back
}

// obstructed reports whether git would refuse a name, as it does a/b beside a.
func obstructed(all refs, name string) bool {
	for other := range all {
		if strings.HasPrefix(other, name+"/") || strings.HasPrefix(name, other+"/") {
			return true
		}
	}
	return false
}

func (m Move) order() string {
	if strings.HasPrefix(m.Name, stashPrefix) {
		return stashPrefix + m.After
	}
	return m.Name
}

// Describe says what a planned move does.
func (m Move) Describe() string {
	_, message, isStash := strings.Cut(m.After, " ")
	switch {
	case m.After == "":
		return "delete " + m.Label()
	case isStash:
		return "create " + m.Label() + ": " + message
	case m.Before == "":
		return "create " + m.Label() + " at " + short(m.After)
	}
	return "move " + m.Label() + " from " + short(m.Before) + " to " + short(m.After)
}

// move makes a repository's moves, and the repository itself if that has gone. The index follows the commit that is checked out.
func (s *Store) move(ctx context.Context, planned Repository) error {
	r := repo(planned.Dir)
	if err := r.revive(ctx, planned.Moves); err != nil {
		return err
	}
	was, _ := r.run(ctx, "rev-parse", "--verify", "--quiet", head) // there may be none
	unpacked := false
	for _, m := range planned.Moves {
		commit := commitOf(m.Name, m.After)
		if !unpacked && !r.has(ctx, commit) {
			if err := s.unpack(ctx, r, planned.Packs); err != nil {
				return err
			}
			unpacked = true
		}
		if unpacked && !r.has(ctx, commit) {
			return fmt.Errorf("%s needs commits that are not kept here; if a remote has them, run `git fetch --all` in %s, and then this again",
				m.Label(), planned.Dir)
		}
		if err := r.set(ctx, m); err != nil {
			return err
		}
	}
	if now, _ := r.run(ctx, "rev-parse", "--verify", "--quiet", head); now != was && now != "" {
		// This keeps what is staged. Where it cannot, it changes nothing.
		_, _ = r.run(ctx, append([]string{"read-tree", "-m", "-i"}, strings.Fields(was+" "+now)...)...)
	}
	return nil
}

func (r repo) revive(ctx context.Context, moves []Move) error {
	if r.succeeds(ctx, "rev-parse", "--git-dir") {
		return nil
	}
	args := []string{"init", "--quiet", "--template="}
	if slices.ContainsFunc(moves, func(m Move) bool { return len(commitOf(m.Name, m.After)) == 2*sha256.Size }) {
		args = append(args, "--object-format=sha256")
	}
	if err := os.MkdirAll(string(r), 0o777); err != nil {
		return err
	}
	_, err := r.run(ctx, args...)
	return err
}

// set fails if the ref is no longer as the move expects.
func (r repo) set(ctx context.Context, m Move) (err error) {
	const reason = "opencode-gateway restore"
	commit, isStash := strings.CutPrefix(m.Name, stashPrefix)
	switch _, message, _ := strings.Cut(m.After, " "); {
	case isStash && m.After != "":
		if len(r.stashes(ctx)) == 0 { // once its list has expired the ref stays, and git would take the stash to be there
			_, _ = r.run(ctx, "update-ref", "-d", "refs/stash", commit)
		}
		_, err = r.run(ctx, "stash", "store", "--quiet", "--message", message, commit)
	case isStash:
		if i := slices.IndexFunc(r.stashes(ctx), func(stash string) bool { return strings.HasPrefix(stash, commit) }); i >= 0 {
			_, err = r.run(ctx, "stash", "drop", "--quiet", fmt.Sprintf("stash@{%d}", i))
		}
	case m.Name == head && m.After == "": // a repository cannot be without it
	case m.Name == head && commitOf(head, m.After) == "":
		_, err = r.run(ctx, "symbolic-ref", "-m", reason, head, m.After)
	case m.Name == head:
		_, err = r.run(ctx, "update-ref", "-m", reason, "--no-deref", head, m.After)
	case m.After == "":
		_, err = r.run(ctx, "update-ref", "-d", m.Name, m.Before)
	default:
		_, err = r.run(ctx, "update-ref", "-m", reason, m.Name, m.After, m.Before)
	}
	return err
}
