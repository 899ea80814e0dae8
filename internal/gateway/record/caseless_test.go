//go:build slow

package record

import (
	"path/filepath"
	"testing"
)

// caseless moves the workspace to a file system that ignores case, as macOS's does. Mounting that needs root, or sudo.
func (b *bench) caseless(script string) {
	const root = `as_root() { if [ $(id -u) = 0 ]; then "$@"; else sudo -n "$@"; fi; }; `
	b.in(filepath.Dir(b.w.Dir), root+`truncate -s 64M disk; as_root mkfs.exfat disk
		as_root mount -t exfat-fuse -o loop,allow_other,uid=$(id -u) disk project`)
	b.Cleanup(func() { b.in(filepath.Dir(b.w.Dir), root+"as_root umount project") })
	b.sh("git init -q; " + script)
}

func TestSlowARenameThatChangesOnlyCaseLosesNoFile(t *testing.T) {
	const state = "find * -type f | LC_ALL=C sort | xargs grep ."
	const renames = "for f in tracked draft; do mv $f x; mv x $(echo $f | tr a-z A-Z); done; mv docs x; mv x Docs"
	const before, after = "docs/d:3\ndraft:2\ntracked:1\n", "DRAFT:2\nDocs/d:3\nTRACKED:1\n"
	b := newBench(t, "")
	b.caseless("echo 1 > tracked; mkdir docs; echo 3 > docs/d; git add .; git commit -qm x; echo 2 > draft")

	b.equal(b.run(renames).Discarded, "[]")
	b.equal(len(where(b.diff(Query{}).Files, func(f FileChange) bool { return f.Status == "renamed" })), 3)
	_, undo := b.restore("s", 0)
	b.equal(b.sh(state), before)
	_, redo := b.restore(undo, 0)
	b.equal(b.sh(state), after)
	b.restore(redo, 0)

	b.must(b.Sessions.Update(t.Context(), "s", func(rec *Session) { rec.Runs = nil }))
	tree := b.inWorktree()
	tree.run(renames)
	b.apply()
	b.equal(b.sh(state), after)

	tree.run("echo other > draft")
	p, err := b.Apply(t.Context(), b.w, "s", b.recorded("s"))
	b.must(err)
	b.equal(p.Conflicts, "[draft]")
}
