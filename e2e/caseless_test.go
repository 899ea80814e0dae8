//go:build slow

package e2e

import "testing"

// The project is on a file system that ignores case, as macOS's does. Mounting that needs root, or sudo.
func TestSlowTheGatewayLosesNoFileToARenameOfItsCase(t *testing.T) {
	t.Parallel()
	for _, release := range []string{"1.19", "2.2"} {
		t.Run(release, func(t *testing.T) {
			w := newHeadless(t)
			const root = `cd ..; as_root() { if [ $(id -u) = 0 ]; then "$@"; else sudo -n "$@"; fi; }; `
			w.sh(root + "truncate -s 64M disk; as_root mkfs.exfat disk; as_root mount -t exfat-fuse -o loop,allow_other,uid=$(id -u) disk project")
			t.Cleanup(func() { w.sh(root + "as_root umount --lazy project") })
			g := w.gateway(release, nil)
			w.commit(map[string]string{"notes": "mine\n"})
			w.sh("touch -d yesterday .") // since a directory that has just changed is always read again
			c, renames := g.stdio(), runs("mv notes x; mv x NOTES")
			const state = "grep . $(ls | grep -i notes) -H"

			g.does("restore", c.codes(g, args{}, renames).at("session_id"), "--yes")
			w.equal(w.sh(state), "notes:mine\n")
			g.does("apply", c.codes(g, args{"worktree": true}, renames).at("session_id"))
			w.equal(w.sh(state), "NOTES:mine\n")
		})
	}
}
