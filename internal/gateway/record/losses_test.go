package record

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

const project = `git init -qb main; printf '%s\n' .env '*.sqlite' '*.local' node_modules data > .gitignore; echo 1 > a; git add .; git commit -qm first
	echo API_KEY=hush-4-2-hush > .env; chmod 600 .env; echo rows > dev.sqlite; echo notes > notes.local
	mkdir -p node_modules/x; echo module > node_modules/x/i.js
	`

// aged lets the files that are there be told from those that a run makes.
func (b *bench) aged() *bench {
	time.Sleep(40 * time.Millisecond)
	return b
}

func TestWhatGitIgnoresComesBack(t *testing.T) {
	for command, want := range map[string]string{
		"git clean -qfdx -e node_modules":                       "[.env dev.sqlite notes.local] [.env dev.sqlite notes.local]",
		"rm .env; : > dev.sqlite; echo x > new.local":           "[.env dev.sqlite] [.env]",
		"echo .env > .gitignore":                                "[.gitignore] []",
		"echo .env > .gitignore; echo more >> notes.local":      "[.gitignore notes.local] []",
		"mv notes.local notes.txt; mv a a.local; chmod +x .env": "[.env a notes.local notes.txt] []",
		"mkdir build; mv a build; echo build >> .gitignore":     "[.gitignore a] []",
	} {
		t.Run(command, func(t *testing.T) {
			b := newBench(t, project).aged()
			before := files(b.w.Dir)
			ending := b.run(command)
			after := files(b.w.Dir)
			b.equal(fmt.Sprint(ending.Files, ending.Discarded, ending.Unkept), want+" []")
			diff := text.Marshal(b.diff(Query{}))
			b.equal(strings.Contains(diff, "hush") || strings.Contains(diff, "rows") || strings.Contains(diff, "+more") || strings.Contains(diff, "+notes"), false)

			_, undo := b.restore("s", 0)
			now := files(b.w.Dir)
			delete(now, "build/a")
			b.equal(now, before)
			info, err := os.Stat(b.w.Dir + "/.env")
			b.equal(err == nil && info.Mode() == 0o600, true)
			b.restore(undo, 0)
			b.equal(files(b.w.Dir), after)
		})
	}
}

func TestPrivateCopiesArePrivateAndBounded(t *testing.T) {
	b := newBench(t, project)
	holders := func(content string) string { return b.sh("grep -rl " + content + " ../store | cut -d/ -f3 | xargs") }
	b.run("rm .env")
	b.sh("head -c 9000 /dev/zero | tr '\\0' z > dev.sqlite")
	b.run("rm dev.sqlite")
	b.equal(holders("hush-4")+holders("^notes")+holders("^module"), "copies\ncopies\n\n")
	b.equal(b.sh("find ../store/copies -perm /077; git --git-dir ../store/git cat-file --batch-all-objects --batch | grep -c hush || true"), "0\n")

	tidy := func(age time.Duration, size int64) {
		b.must(b.Tidy(t.Context(), b.w.Rules, Limits{age, 1 << 30, size}))
	}
	tidy(time.Hour, 5000)
	b.equal(holders("hush-4")+holders("^notes")+holders("zzzz"), "copies\n\n\n")
	p, _ := b.restore("s", 2)
	b.equal(p.Left, "[dev.sqlite]")

	b.must(b.Sessions.Update(t.Context(), "s", func(rec *Session) { rec.Runs[0].Began = time.Now().Add(-2 * time.Hour) }))
	b.sh("touch -t 202001010000 ../store/copies/* ../store/git/packed-refs")
	tidy(time.Hour, 1<<30)
	b.equal(holders("hush-4"), "\n")
	b.equal(b.run("rm notes.local").Unkept, "[]") // it is copied anew
	b.restore("s", 3)
	b.equal(b.sh("cat notes.local"), "notes\n")
}

func TestWhatCannotBeKeptIsNamedAndNeverDeleted(t *testing.T) {
	b := newBench(t, project+`mkdir -p data/many ../outside; echo kept > data/top; (cd data/many; seq 5001 | xargs touch)
		echo theirs > ../outside/f; echo theirs > ../outside/g`)
	b.must(os.Truncate(b.w.Dir+"/dev.sqlite", maxCopySize+1))
	ending := b.aged().run("cat dev.sqlite ../outside/f > /dev/null; touch data/top")
	b.equal(fmt.Sprint(ending.Files, ending.Unkept, ending.Cleared), "[] [] []")

	ending = b.aged().run("rm -r dev.sqlite node_modules data/top; mv data/many many; mv ../outside/f .; echo x > ../outside/g")
	b.equal(where(ending.Unkept, func(path string) bool { return !strings.HasPrefix(path, "many/") }), "[../outside/f ../outside/g data/many dev.sqlite f]")
	b.equal(fmt.Sprint(ending.Cleared, ending.Discarded), "[node_modules] [data/top]")
	p, _ := b.restore("s", 0)
	b.equal(fmt.Sprint(p.Files, b.sh("cat f data/top; ls many | wc -l")), "[{data/top added  0 0 }]theirs\nkept\n5001\n")
}

func TestADirectoryThatGrowsTooLargeKeepsItsFiles(t *testing.T) {
	b := newBench(t, project+"mkdir data; echo 1 > data/kept; echo 1 > data/changed").aged()
	b.equal(b.run("echo 2 > data/changed; cd data; seq 5001 | xargs touch").Files, "[data/changed]")
	b.restore("s", 0)
	b.equal(b.sh("cat data/kept data/changed"), "1\n1\n")
}

func TestAWorkspaceThatIsRemovedComesBack(t *testing.T) {
	b := newBench(t, project+"rm -r node_modules; git init -q inner; git -C inner commit -qm deep --allow-empty")
	before := files(b.w.Dir)
	b.run("rm -rf " + b.w.Dir)
	b.restore("s", 0)
	b.equal(files(b.w.Dir), before)
	b.equal(b.sh("git log --format=%s; git -C inner log --format=%s; git status --short; git fsck"), "first\ndeep\n?? inner/\n")
}

func TestWhatMayBeThePersonsIsMarked(t *testing.T) {
	b := newBench(t, project+"for f in edited overwritten named theirs; do echo 1 > $f; done")
	activity := commanding("cat theirs; echo 2 > named; make")
	b.must(b.Begin(t.Context(), b.w, "s", "m", true))
	b.sh("echo 2 | tee edited named > overwritten")
	activity.Edited = map[string]time.Time{"edited": time.Now(), "overwritten": time.Now()}
	time.Sleep(2 * grace)
	b.sh("echo mine | tee theirs > overwritten")
	_, err := b.End(t.Context(), b.w, "s", "m", activity)
	b.must(err)
	p, undo := b.restore("s", 0)
	b.equal(fmt.Sprint(len(p.Files), p.Doubtful), "4 [overwritten theirs]")
	p, _ = b.restore(undo, 0)
	b.equal(fmt.Sprint(p.Doubtful, b.sh("cat theirs overwritten")), "[]mine\nmine\n")
}

func TestNoDiffHoldsASecret(t *testing.T) {
	b := newBench(t, project+`printf 'PORT=3000\nJWT_SECRET=changeme\n' | tee .env.example >> .env; echo DB_PASSWORD=postgres >> .env
		printf '\0\1\2binary\377' > key.p12; cp .env theirs.bak; echo older >> theirs.bak`)
	b.run(`cp .env env.bak; cp key.p12 key.bin; tar cf all.tar .env; echo 'call("hush-4-2-hush")' >> a; grep DB_ .env > line; rm theirs.bak
		printf 'caf\351 hush-4-2-hush' > latin; echo NEW=1 >> .env.example; echo postgres on 3000 > plain`)
	b.run("rm .env; echo more >> env.bak; mv line line2; echo more >> line2")
	for _, run := range []int{0, 1, 2} {
		diff := b.diff(Query{Run: run, Tokens: 50_000})
		shown := where(diff.Files, func(f FileChange) bool { return f.Omitted == "" })
		b.equal(shown, map[bool]string{false: "[{.env.example modified  1 0 } {plain added  1 0 }]", true: "[]"}[run == 2])
		b.equal(strings.Contains(diff.Text, "hush") || strings.Contains(diff.Text, "DB_"), false)
	}
	p, err := b.Restore(t.Context(), Undoing{b.w, b.recorded("s"), 0}, nil)
	b.must(err)
	patch, err := p.Patch(t.Context())
	b.equal(err == nil && strings.Contains(patch, "-postgres on") && !strings.Contains(patch, "hush"), true)
}

func TestAWorkspaceThatIsTooLargeIsRefusedAtTheStartAndRecordedInPartAtTheEnd(t *testing.T) {
	b := newBench(t, project+"for i in $(seq 110); do dd if=/dev/null of=big$i bs=1000000 seek=10 2>&1; done")
	err := b.Begin(t.Context(), b.w, "s", "m", true)
	b.equal(errors.Is(err, ErrTooLarge) && b.recorded("s").Runs == nil, true)
	b.must(b.Begin(t.Context(), b.w, "s", "m", false))
	b.sh("echo 'big*' >> .gitignore; rm big??*")
	b.equal(b.run("rm a").Files, "[a]")
}

func TestWhatIsCommittedIsNotDiscarded(t *testing.T) {
	for name, start := range map[string]string{
		"sha256": "git init -q --object-format=sha256",
		"crlf":   "git init -q; echo '* text eol=crlf' > .gitattributes",
		"filter": "git init -q; git config filter.f.clean 'tr a-z A-Z'; git config filter.f.smudge 'tr A-Z a-z'; echo '*.f filter=f' > .gitattributes",
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, start+`; mkdir d; for f in a.f d/b.f c.f dirty.f undone.f; do echo one > $f; done; ln -s a.f link; git add . 2>&1; git commit -qm x
				rm a.f d/b.f; git checkout -q .; echo two | tee -a dirty.f >> undone.f`)
			b.equal(b.run("echo two >> a.f; rm -r d link dirty.f c.f .git?*ttributes 2>&1 || true").Discarded, "[dirty.f]")
			b.restore("s", 0)
			b.equal(b.run("git stash -q -- undone.f").Discarded, "[undone.f]")
		})
	}
}

func TestWhatGitForgetsComesBack(t *testing.T) {
	const state = "git for-each-ref refs/heads refs/tags; git stash list --format='%H %gs' | sort; git symbolic-ref -q HEAD || git rev-parse HEAD; git status --short; cat .git/config .git/hooks/mine"
	const prune = "; git reflog expire --expire=now HEAD refs/heads/main; git gc -q --prune=now"
	for _, c := range []struct{ command, lost string }{
		{"git stash drop -q" + prune, "[stash]"},
		{"git stash drop -q; git reflog expire --expire=now --all" + prune, "[stash stash]"},
		{"git branch -qD feature; git tag -d v1" + prune, "[branch tag]"},
		{"git reset -q --hard HEAD~1" + prune, "[branch]"},
		{"git reset -q --soft HEAD~1", "[branch]"},
		{"git checkout -q feature", "[]"},
		{"rm -rf .git", "[branch branch tag stash stash]"},
		{"rm -rf .git; git init -qb other", "[branch branch tag stash stash]"},
	} {
		for _, format := range []string{"sha1", "sha256"} {
			if format == "sha256" && c.command != "rm -rf .git" {
				continue
			}
			t.Run(format+" "+c.command, func(t *testing.T) {
				b := newBench(t, "git init -qb main --object-format="+format+`; echo 1 > a; git add .; git commit -qm one; git tag -am v1 v1
					git checkout -qb feature; echo f > f; git add .; git commit -qm feature; git checkout -q main; git branch -qu main feature; echo hook > .git/hooks/mine
					for i in 1 2; do echo $i >> a; git stash push -qm "work $i"; done`)
				b.run("true")
				b.sh("echo 2 > b; git add .; git commit -qm two")
				was := b.sh(state)
				lost := []string{}
				for _, m := range b.run(c.command).Repositories[0].Moves {
					if m.Loses() {
						lost = append(lost, strings.Fields(m.Label())[0])
					}
				}
				b.equal(lost, c.lost)
				_, undo := b.restore("s", 0)
				b.equal(b.sh(state+"; git fsck --no-dangling 2>&1"), was)
				_, redo := b.restore(undo, 0)
				b.restore(redo, 0)
				b.equal(b.sh(state), was)
			})
		}
	}
}

func TestARestoreTakesNoCommitOfThePersons(t *testing.T) {
	b := newBench(t, project+"git commit -qm second --allow-empty")
	b.equal(b.run("git commit -qm theirs --allow-empty; git branch new").Repositories, "[]")
	b.run("git reset -q --hard HEAD~2")
	b.sh("git commit -qm later --allow-empty")
	p, _ := b.restore("s", 0)
	saved := p.Repositories[0].Moves[0].Name
	b.equal(b.sh("git log --format=%s; git log --format=%s "+saved), "later\nfirst\ntheirs\nsecond\nfirst\n")
	p, _ = b.restore("s", 0)
	b.equal(p.Empty(), true)
}

func TestOfALargeRepositoryOnlyWhatNoRemoteHasIsKept(t *testing.T) {
	b := newBench(t, `git init -qb main ../remote; head -c 50000 /dev/urandom > ../remote/pushed; git -C ../remote add .; git -C ../remote commit -qm pushed
		git clone -q ../remote .; git rm -q pushed; git commit -qm mine; (echo HEAD | git pack-objects -q --revs .git/objects/pack/pack) > ../name`)
	b.sh("for e in pack idx; do cp .git/objects/pack/pack-$(cat ../name).$e .git/objects/pack/pack-padded.$e; done; chmod u+w .git/objects/pack/*")
	b.must(os.Truncate(b.w.Dir+"/.git/objects/pack/pack-padded.pack", maxWholeHistory+1024))
	b.run("rm -rf .git")
	b.equal(sizeOf(oldestFirst(b.root.path("copies"))) < 50_000, true)
	p, err := b.Restore(t.Context(), Undoing{b.w, b.recorded("s"), 0}, nil)
	b.must(err)
	_, err = p.Carry(t.Context())
	b.equal(strings.Contains(fmt.Sprint(err), "git fetch --all"), true)
	b.sh("git fetch -q --all")
	b.restore("s", 0)
	b.equal(b.sh("git log --format=%s; git status --short"), "mine\npushed\n")
}

func TestADeadGatewayIsNotAtWork(t *testing.T) {
	b := newBench(t, project)
	for _, session := range []string{"s", "reader"} {
		b.must(b.Begin(t.Context(), b.w, session, "m", session == "s"))
		m := readMarker(b.Sessions.markerFile(session))
		m.Gateway.Started-- // its number is now another's
		m.write(b.Sessions.markerFile(session))
	}
	b.sh("echo 2 > a")
	b.must(b.EndRuns(t.Context(), b.w, os.Getpid()))
	b.sh("echo mine > later")
	for session, want := range map[string]string{"s": "[a] true false", "reader": "[] true true"} {
		ending, err := b.End(t.Context(), b.w, session, "m", Activity{})
		b.must(err)
		b.equal(fmt.Sprint(ending.Files, ending.Crashed, ending.Late), want)
	}
	b.restore("s", 0)
	b.equal(b.sh("cat a later"), "1\nmine\n")
}

func TestADamagedRepositoryIsMended(t *testing.T) {
	const state = "git log --all --format=%s | sort; git status --short; git fsck --no-dangling 2>&1; git -C a/sub log --all --format=%s | sort; git -C a/sub status --short"
	for command, unkept := range map[string]string{
		"git -C a/sub branch -qD f; git -C a/sub reflog expire --expire=now --all; git -C a/sub gc -q --prune=now": "[]",
		"rm -rf a/sub .git/modules": "[]", "rm -rf .git/objects/??": "[]", "rm .git/HEAD": "[]", "rm -rf .git": "[.git/worktrees/linked]",
		"git worktree remove --force ../linked": "[.git/worktrees/linked]",
	} {
		t.Run(command, func(t *testing.T) {
			b := newBench(t, `git init -q ../lib; echo 1 > ../lib/l; git -C ../lib add .; git -C ../lib commit -qm lib; git init -q; git submodule -q add ../lib a/sub
				git commit -qm top; git worktree add -q ../linked; cd a/sub; git checkout -qb f; git commit -qm unpushed --allow-empty; git checkout -q -`)
			was := b.sh(state)
			ending := b.run(command)
			b.equal(fmt.Sprint(ending.Unkept, len(ending.Repositories) > 0), fmt.Sprint(unkept, " ", !strings.Contains(command, "worktree")))
			b.must(b.Tidy(t.Context(), b.w.Rules, Limits{time.Hour, 0, 1 << 30}))
			b.restore("s", 0)
			b.equal(b.sh(state), was)
		})
	}
}

func TestThePersonsOwnGitWorkIsMarked(t *testing.T) {
	b := newBench(t, project+"git branch old; git branch theirs")
	ending := b.during(commanding("git status; git branch; git branch -D old"), func() { b.sh("git branch -qD old theirs; git commit -q --amend -m mine") })
	b.equal(where(ending.Repositories[0].Moves, func(m Move) bool { return m.Own })[0].Name, "refs/heads/old")
	b.equal(len(where(ending.Repositories[0].Moves, func(m Move) bool { return !m.Own })), 2)

	copies := Activity{Commands: []Command{{Text: "cp -r ../templates/. .", Began: time.Now().Add(time.Minute)}}}
	b.equal(b.during(copies, func() { b.sh("echo mine > a") }).Own, "[]")
}

func TestASecretIsKnownThroughALinkAndAfterARestart(t *testing.T) {
	b := newBench(t, project+`echo TOKEN=shared-4-2 > ../shared; ln -s ../shared prod.env; mkdir build; echo x > build/.env; echo build >> .gitignore`)
	b.equal(b.aged().run("cp prod.env copy; (echo; cat prod.env) > part; mv .env env.old; rm build/.env").Unkept, "[build/.env]")
	b.equal(b.diff(Query{}).Text, "")
	b.sh(`printf 'TOKEN=wide-4-2-wide\r\n' | iconv -t UTF-16 > windows.env`)
	b.run("echo wide-4-2-wide >> a")
	b.equal(b.diff(Query{}).Text, "")
	b.must(os.Remove(b.Sessions.file("s")))
	b.Store = New(string(b.root), b.worktrees)
	b.run("rm env.old")
	b.equal(b.diff(Query{}).Files, "[{env.old deleted  0 0 it is a copy of a secret}]")
}
