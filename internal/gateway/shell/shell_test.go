package shell

import (
	"fmt"
	"strings"
	"testing"
)

func parsed(t *testing.T, script string) Script {
	t.Helper()
	t.Setenv("HOME", "/home/me")
	s, err := Parse(script, "/p")
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func aliases(_, name string) string {
	return map[string]string{"ci": "commit", "ship": "!make && git push", "st": "status", "loop": "loop"}[name]
}

func TestWhatCommitsOrPushes(t *testing.T) {
	for want, scripts := range map[bool][]string{
		true: {
			"git commit -m x", "git -C . -c a.b=c commit", "true && A=1 git push", "/usr/bin/git push", `g\it "pu"sh`, "git \\\n push",
			"timeout 1.5 git push", "env -u X git commit", "stdbuf -o L git push", "echo origin | xargs -I {} git push {}", "echo push | xargs git",
			"sudo -u me nice -n 5 git push", `find . -exec git status \; -exec git push \;`, "env -S 'git push'", "watch -n 1 'git push'",
			`out="$(git merge -m "a b" HEAD 2>&1)"`, "echo `git push`", "diff <(git pull) a", "cat <<END\n$(git push)\nEND", "f() { git push; }",
			`sh -c 'git  "commit"'`, `timeout 5 bash -lc "cd $DIR && git push"`, "eval git push", "sh <<END\ngit commit\nEND", "echo git push | sh",
			"bash <<< 'git push'", "cat <<'END' | bash\ngit push\nEND", "V=push; git $V", "git $(echo push)", "G=git; $G push",
			"bash -euo pipefail <<E\ngit push\nE", "bash -s a <<E\ngit push\nE", "export G=git; $G push", "$(which git) push",
			"echo push | xargs -I{} git {}", "script -qc 'git push' /dev/null", "git merge --ff-only --no-ff x",
			"git ci -m x", "git ship", "git -c alias.x=commit x", "git submodule foreach 'git push'", "git subtree push -P a origin b",
			"git commit -m --dry-run", "git commit -am --help", "git commit -n", "git push --dry-run --no-dry-run", "git commit -- --dry-run",
			"git push --dry-run && git push", "git revert HEAD", "git rebase main", "git am a.patch",
		},
		false: {
			"git push --dry-run", "git push -n origin main", "git push -nv", "$CMD $ARGS", "timeout 5 git commit --dry-run -m x", "git ci --dry-run", "git commit --help",
			"git merge --abort", "git pull --ff-only", "git cherry-pick -n HEAD", "git status", "git", "git st", "git loop", "git stash push",
			"echo git push", "grep -r git commit", `echo '"$(git push)"'`, "git log --grep git commit", "# git push", "man git commit",
			"sed s/^/text:/ <<'END'\ngit push\nisn't run\nEND", "sh build.sh; echo git push", "git ls-files | xargs git log -1 --", "git log $RANGE",
		},
	} {
		for _, script := range scripts {
			if parsed(t, script).Commits(aliases) != want {
				t.Errorf("%q: want %v", script, want)
			}
		}
	}
}

func TestWhatIsWritten(t *testing.T) {
	for script, want := range map[string]string{
		"cat a > b 2>&1; ls >> ../c 2>/dev/null < d":         "[/p/b /c]",
		"cd sub && rm -f a ~/b; X=/x; touch $X/y $UNSET/z":   "[/p/sub/a /home/me/b /x/y]",
		"cp a b; cp c d e; mv f g/; sed s/a/b/ h; echo rm i": "[/p/b /p/e/c /p/e/d /p/f /p/g/f]",
		`sudo sh -c 'tee "a b"'; cd $(mktemp -d); rm c`:      "[/p/a b]",
		"(cd sub; rm a); rm b":                               "[/p/sub/a /p/b]",
		"for f in a b; do rm $f; done > log; rm {x,y}.o":     "[/p/log /p/x.o /p/y.o]",
	} {
		got := parsed(t, script).Writes()
		if fmt.Sprint(got) != want {
			t.Errorf("%s: got %v, want %s", script, got, want)
		}
	}
	paths := parsed(t, "rm -r d *.log").Writes()
	for path, want := range map[string]bool{"/p/d/e": true, "/p/de": false, "/p/a.log": true, "/p/a.log/b": true, "/p/x/a.log": false} {
		if paths.Cover(path) != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
}

func TestWhatIsReverted(t *testing.T) {
	for script, want := range map[string]string{
		"git reset -q --hard": "[/]", "git -C sub restore a": "[/p/sub/a]", "git checkout -- .": "[/p]", "git switch -f main": "[/]",
		"git reset a; git restore --staged a; git checkout -b a": "[]",
	} {
		if got := parsed(t, script).Reverts(); fmt.Sprint(got) != want {
			t.Errorf("%s: got %v, want %s", script, got, want)
		}
	}
}

func TestARedirectionThatIsNoCommandsIsShown(t *testing.T) {
	for script, want := range map[string]bool{
		"> a": true, "A=1 >> a": true, "cd . > a": true, "{ ls; } > a": true, "export A &> a": true, "echo $(> a)": true, "> a\n(": true,
		"ls > a": false, "cd . > /dev/null 2>&1": false, "echo '> a'": false, "cat <<END\n> a\nEND": false,
	} {
		if strings.HasPrefix(ShowRedirections(script), ": ") != want {
			t.Errorf("%q: want %v", script, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("A=1; cd $A && sh -c 'git -C x push' <<E > f\n$(rm ${b:-c})\nE")
	f.Add("a=(1); b[1]=2; c=; cat <<E\nE")
	f.Fuzz(func(t *testing.T, script string) {
		s, _ := Parse(script, "/p")
		s.Commits(aliases)
		for _, path := range append(s.Writes(), s.Reverts()...) {
			if !strings.HasPrefix(path, "/") {
				t.Errorf("%q is not absolute", path)
			}
		}
		if !strings.HasSuffix(ShowRedirections(script), script) {
			t.Error("the script was changed")
		}
	})
}
