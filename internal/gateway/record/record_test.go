package record

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/tiktoken-go/tokenizer"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/workspace"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

// bench is a workspace and a store.
type bench struct {
	testing.TB
	*Store
	w    *workspace.Workspace
	runs int
}

func newBench(t testing.TB, script string) *bench {
	dir := config.Canonical(t.TempDir())
	t.Setenv("HOME", dir)
	t.Setenv("XDG_CONFIG_HOME", dir)
	b := &bench{TB: t, Store: New(dir+"/store", dir+"/worktrees"), w: &workspace.Workspace{Dir: dir + "/project", Rules: new(workspace.Rules)}}
	b.in(dir, `mkdir project; printf '[user]\nname = t\nemail = t@localhost\n[protocol "file"]\nallow = always\n[diff]\nnoprefix = true' > .gitconfig`)
	b.sh(script)
	return b
}

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bench) equal(got, want any) {
	b.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		b.Errorf("got %.2000q, want %.2000q", fmt.Sprint(got), fmt.Sprint(want))
	}
}

func (b *bench) in(dir, script string) string {
	b.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		b.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (b *bench) sh(script string) string { b.Helper(); return b.in(b.w.Dir, script) }

func (b *bench) during(activity Activity, do func()) Ending {
	b.Helper()
	b.runs++
	b.must(b.Begin(b.Context(), b.w, "s", fmt.Sprint(b.runs), true))
	do()
	ending, err := b.End(b.Context(), b.w, "s", fmt.Sprint(b.runs), activity)
	b.must(err)
	b.equal(ending.Lost, "")
	return ending
}

func commanding(command string) Activity { return Activity{Commands: []Command{{Text: command}}} }

func editing(paths ...string) Activity {
	d := Activity{Edited: map[string]time.Time{}}
	for _, path := range paths {
		d.Edited[path] = time.Time{}
	}
	return d
}

func (b *bench) run(command string) Ending {
	b.Helper()
	return b.during(commanding(command), func() { b.sh(command) })
}

func (b *bench) recorded(session string) Session {
	rec, err := b.Sessions.Get(session)
	b.must(err)
	return rec
}

// diff joins all the parts.
func (b *bench) diff(q Query) (whole Diff) {
	b.Helper()
	for q.Tokens = max(q.Tokens, 1000); ; {
		part, err := b.Diff(b.Context(), b.w, b.recorded("s").Runs, q)
		b.must(err)
		b.equal(utf8.ValidString(part.Text), true)
		whole.Files, whole.Text = append(whole.Files, part.Files...), whole.Text+part.Text
		if q.Cursor = part.Cursor; q.Cursor == "" {
			return whole
		}
	}
}

func (b *bench) restore(session string, run int, paths ...string) (*Plan, string) {
	b.Helper()
	p, err := b.Restore(b.Context(), b.Sessions.Undoings(b.w, session, b.recorded(session), run)[0], paths)
	b.must(err)
	undo, err := p.Carry(b.Context())
	b.must(err)
	return p, undo
}

// files describes all that a directory holds.
func files(dir string) map[string]string {
	all := map[string]string{}
	_ = filepath.WalkDir(dir, func(path string, e fs.DirEntry, err error) error {
		if err != nil || e.Name() == ".git" {
			return fs.SkipDir
		} else if target, err := os.Readlink(path); err == nil {
			all[path[len(dir)+1:]] = "-> " + target
		} else if info, _ := e.Info(); !e.IsDir() {
			content, _ := os.ReadFile(path)
			all[path[len(dir)+1:]] = fmt.Sprintf("%o %q", info.Mode()&0o100, content)
		}
		return nil
	})
	return all
}

// shuffle makes one random change. One that cannot be made is no change.
func shuffle(r *rand.Rand, dir string) {
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	name := func() string {
		return filepath.Join(dir, pick("", "", "a", "d", "d/é e"), pick("a", "b c", `q"\`, "new\nline", "*", "-x", ":y", "d", "caf\xe9"))
	}
	path := name()
	if parent := filepath.Dir(path); config.Canonical(parent) != parent || os.MkdirAll(parent, 0o755) != nil {
		return
	}
	old := ""
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
		data, _ := os.ReadFile(path)
		old = string(data)
	} else if r.IntN(2) == 0 || err == nil && !info.IsDir() {
		_ = os.RemoveAll(path)
	}
	switch r.IntN(8) {
	case 0:
		_ = os.RemoveAll(path)
	case 1:
		_ = os.Chmod(path, []fs.FileMode{0o755, 0o744}[r.IntN(2)])
	case 2:
		_, _ = os.RemoveAll(path), os.Symlink(pick("nowhere", "../nowhere"), path)
	case 3:
		_ = os.Rename(path, filepath.Join(dir, pick("moved", "b c", "e")))
	default:
		lines := strings.SplitAfter(old, "\n")
		for range r.IntN(12) {
			lines = slices.Insert(lines, r.IntN(len(lines)), pick("one\n", "two\n", "two\r\n", "\ufeffthree\n", "no end", "diff --git a b\n", "-- x\n", "\n", pick("語\n", "caf\xe9\n", "\x00")))
		}
		_ = os.WriteFile(path, []byte(strings.Join(lines, "")), 0o644)
	}
}

func TestADiffReproducesAnyChangeAndARestoreUndoesIt(t *testing.T) {
	for seed := range uint64(25) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			b, r := newBench(t, ""), rand.New(rand.NewPCG(seed, 0))
			some := func() {
				for range 12 {
					shuffle(r, b.w.Dir)
				}
			}
			if some(); seed%3 > 0 {
				b.sh("git init -q; git add .; git commit -qm x --allow-empty; echo '* text eol=crlf' > .git/info/attributes")
			}
			some()
			b.sh("cp -a . ../copy; rm -rf ../copy/.git")
			before, repository := files(b.w.Dir), files(b.w.Dir+"/.git/refs")
			index, _ := os.ReadFile(b.w.Dir + "/.git/index")
			for range 1 + seed%2 {
				b.during(Activity{Unknown: true}, some)
			}
			after, patch := files(b.w.Dir), b.diff(Query{}).Text
			b.must(os.WriteFile(b.w.Dir+"/../patch", []byte(patch), 0o600))
			b.sh("cd ../copy; git apply --allow-empty ../patch")
			b.equal(files(filepath.Join(b.w.Dir, "../copy")), after)

			_, undo := b.restore("s", 0)
			b.equal(files(b.w.Dir), before)
			b.restore(undo, 0)
			b.equal(files(b.w.Dir), after)
			now, _ := os.ReadFile(b.w.Dir + "/.git/index")
			b.equal(string(now) == string(index) && maps.Equal(repository, files(b.w.Dir+"/.git/refs")), true)
		})
	}
}

func TestWhatGitWouldPassOverIsRecorded(t *testing.T) {
	b := newBench(t, `git init -q ../lib; (cd ../lib; echo 1 > f; git add .; git commit -qm x)
		git init -q; git submodule -q add ../lib lib; echo 1 > kept.log; echo 1 > draft; mkdir docs; echo 1 > docs/config; git add kept.log docs; echo '*.log' > .gitignore; git commit -qm x
		mkdir ../private; echo hush > ../private/config`)
	b.equal(b.run(`echo 2 > lib/f; echo 2 > kept.log; echo 2 > other.log; echo draft >> .gitignore; git init -q inner; echo 2 > inner/g
		echo hush > .env; head -c 11000000 /dev/zero > big; rm -r docs; ln -s ../private docs`).Files, "[.env .gitignore big docs docs/config inner/g kept.log lib/f]")
	diff := b.diff(Query{Tokens: 9000})
	b.equal(diff.Files[:2], "[{.env added  0 0 it is a secret} {big added  0 0 it was a secret, is over 10 MB, or cannot be read}]")
	b.equal(strings.Contains(b.sh("git --git-dir ../store/git cat-file --batch-all-objects --batch")+diff.Text, "hush"), false)
	p, _ := b.restore("s", 0)
	b.equal(fmt.Sprint(p.Left, b.sh("cat lib/f docs/config ../private/config; ls -A")), "[]1\n1\nhush\n.git\n.gitignore\n.gitmodules\ndocs\ndraft\ninner\nkept.log\nlib\n")
}

func TestARunHasOnlyItsOwnChanges(t *testing.T) {
	b := newBench(t, "git init -q ..; echo '*.log' > .gitignore; seq 20 > a; echo same > same")
	edits := editing("a", "x.log", "same", "../out")
	b.equal(b.during(edits, func() { b.sh("echo 21 >> a; touch x.log mine") }).Files, "[../out a x.log]")
	b.sh("sed -i.bak 's/^1$/mine/' a; rm a.bak")
	b.equal(b.run("echo 22 >> a; printf 'caf\\351\\n' > latin").Number, 2)
	diff := b.diff(Query{Path: "a"})
	b.equal(len(diff.Files) == 2 && !strings.Contains(diff.Text, "+mine") && strings.Contains(diff.Text, "+++ b/project/a\n"), true)
	b.equal(strings.Contains(b.diff(Query{Run: 2, Path: "latin"}).Text, `# +caf\xe9`), true)
	b.equal(b.diff(Query{Run: 2, Path: "a"}).Files, "[{a modified  1 0 }]")
	for _, q := range []Query{{Run: 3}, {Cursor: "x.0.0"}} {
		_, err := b.Diff(t.Context(), b.w, b.recorded("s").Runs, q)
		b.equal(problem.Has(err, problem.InvalidArguments), true)
	}
	p, _ := b.restore("s", 1, "a")
	b.equal(fmt.Sprint(p.Since, b.sh("seq 20 | cmp - a; ls")), "[a]a\nlatin\nmine\nsame\nx.log\n")
}

func TestDiscardedWorkIsNamed(t *testing.T) {
	for command, want := range map[string]string{
		"git reset -q --hard": "[a]", "git -C . reset -q --hard; echo 3 >> a": "[a]", "git stash -q": "[a]", "git checkout -q a; echo 3 >> a": "[a]", "git clean -qf": "[draft]",
		"echo 3 >> a; rm b; mv draft final": "[]", "git checkout -qb other; echo 3 >> a": "[]",
	} {
		b := newBench(t, "git init -q; echo 1 > a; echo 1 > b; git add .; git commit -qm x; echo 2 >> a; echo d > draft; chmod 600 a")
		b.equal(fmt.Sprint(command, b.run(command).Discarded), command+want)
		b.restore("s", 1)
		b.equal(b.sh("cat a b draft"), "1\n2\n1\nd\n")
	}
}

func TestRunsThatOverlapBothSaySo(t *testing.T) {
	b := newBench(t, "mkdir sub")
	sub := b.w.At(b.w.Dir + "/sub")
	b.must(b.Begin(t.Context(), sub, "other", "m", true))
	b.equal(b.run("true").Overlapped, true)
	_, err := b.Restore(t.Context(), Undoing{Workspace: b.w}, nil)
	b.equal(strings.Contains(fmt.Sprint(err), "at work"), true)
	other, err := b.End(t.Context(), sub, "other", "m", Activity{})
	b.must(err)
	b.equal(other.Overlapped && !b.run("true").Overlapped, true)
}

func TestAWorktreeComesHomeWholeOrNotAtAll(t *testing.T) {
	b := newBench(t, "git init -q; seq 20 > a; echo 1 > b; echo hush > .env; git add .; git commit -qm x; echo 2 >> b; echo s > staged; git add staged")
	const state = "git for-each-ref; git stash list; git worktree list; cksum .git/index"
	was := b.sh(state)
	tree, err := b.Copy(t.Context(), b.w)
	b.must(err)
	b.must(b.Sessions.Update(t.Context(), "s", func(rec *Session) { rec.Worktree = tree }))
	b.equal(b.in(tree.Dir, "git status --short; git branch other; git log --format=%s; git remote"), " D .env\n M b\nA  staged\nx\n")
	b.in(tree.Dir, "echo 21 >> a; chmod +x a; echo theirs >> b; mkdir d; echo n > d/new; rm staged")
	apply := func() *Plan {
		p, err := b.Apply(t.Context(), b.w, "s", b.recorded("s"))
		b.must(err)
		_, err = p.Carry(t.Context())
		b.equal(err != nil, p.Conflicts != nil)
		return p
	}

	b.sh("sed -i.bak 's/^1$/mine/' a; rm a.bak; echo mine >> b; touch d")
	before := files(b.w.Dir)
	b.equal(apply().Conflicts, "[b d/new]")
	b.equal(files(b.w.Dir), before)
	b.sh("rm d; printf '1\\n2\\n' > b")
	b.equal(len(apply().Files), 4)
	b.equal(b.sh("test -x a; sed -n '1p;$p' a; cat b d/new .env; ls"), "mine\n21\n1\n2\ntheirs\nn\nhush\na\nb\nd\n")
	b.sh("echo later > b")
	b.equal(apply().Files, "[]")
	b.equal(b.sh(state), was)
}

func TestNoPartCostsMoreThanItsTokens(t *testing.T) {
	codec, err := tokenizer.Get(tokenizer.O200kBase)
	b, r := newBench(t, ""), rand.New(rand.NewPCG(1, 0))
	b.must(err)
	b.during(Activity{Unknown: true}, func() {
		for i, span := range [][2]rune{{'a', 'z'}, {'!', '~'}, {1, 31}, {0x20000, 0x2a000}} {
			var content strings.Builder
			for range 9000 {
				content.WriteRune(span[0] + r.Int32N(span[1]-span[0]+1))
			}
			b.must(os.WriteFile(fmt.Sprint(b.w.Dir, "/", i), []byte(content.String()), 0o600))
		}
		b.sh("for i in $(seq 100); do : > empty$i; done")
	})
	for q, parts := (Query{Tokens: 4000}), 1; ; parts++ {
		part, err := b.Diff(t.Context(), b.w, b.recorded("s").Runs, q)
		b.must(err)
		if n, _ := codec.Count(text.Marshal(part)); n > q.Tokens {
			t.Errorf("part %d has %d tokens", parts, n)
		}
		if q.Cursor = part.Cursor; q.Cursor == "" {
			b.equal(parts > 10, true)
			return
		}
	}
}

func TestTheStoreIsBoundedByAgeAndSize(t *testing.T) {
	b := newBench(t, "")
	for i, session := range []string{"aged", "large", "s"} {
		b.must(b.Begin(t.Context(), b.w, session, "m", true))
		b.sh("head -c " + []string{"9", "300000", "9"}[i] + " /dev/urandom > " + session)
		_, err := b.End(t.Context(), b.w, session, "m", Activity{Unknown: true})
		b.must(err)
		b.sh("rm " + session)
		b.must(os.Chtimes(b.Sessions.file(session), time.Time{}, time.Now().Add(time.Duration(i-3)*time.Hour)))
	}
	b.must(b.Tidy(t.Context(), b.w.Rules, Limits{150 * time.Minute, 1 << 20, 0}))
	b.equal(fmt.Sprint(len(b.recorded("aged").Runs), len(b.recorded("large").Runs)), "0 1")
	b.must(b.Tidy(t.Context(), b.w.Rules, Limits{150 * time.Minute, 100_000, 0}))
	count, size := b.root.packs()
	b.equal(count == 1 && size < 100_000 && b.recorded("large").Runs == nil, true)
	b.run("echo x > x")
	b.equal(len(b.diff(Query{}).Files), 2)
}

func TestARunInASubfolderAnswersForTheWholeRepository(t *testing.T) {
	b := newBench(t, "git init -q; mkdir app web; echo 1 > a; echo 1 > app/b; echo '*.log' > .gitignore; git add .; git commit -qm x; echo 2 > a")
	b.w = &workspace.Workspace{Dir: b.w.Dir + "/app", Sub: "app/", Rules: b.w.Rules}
	b.must(b.root.create())
	b.Sessions.mark("neighbour", Run{Before: emptyTree, Sub: "web/"}, b.w.At(filepath.Join(b.w.Dir, "../web")))
	ending := b.run("git reset -q --hard; echo 2 > b; touch ../web/theirs; for i in $(seq 200); do : > ../web/$i; done")
	b.equal(fmt.Sprint(ending.Files, ending.Discarded, ending.Overlapped), "[../a b] [../a] false")
	b.equal(b.diff(Query{}).Files, "[{../a modified  0 0 it is outside the workspace} {b modified  1 1 }]")
	b.Sessions.unmark("neighbour")
	b.restore("s", 0)
	b.equal(b.sh("cat ../a b ../web/theirs"), "2\n1\n")

	tree, err := b.Copy(t.Context(), b.w)
	b.must(err)
	b.must(b.Sessions.Update(t.Context(), "s", func(rec *Session) { rec.Worktree, rec.Runs = tree, nil }))
	home := b.w
	b.w = home.At(tree.Dir)
	b.equal(b.during(Activity{Edited: editing("x.log").Edited, Unknown: true}, func() { b.sh("echo 3 > ../a; echo x > x.log") }).Files, "[../a x.log]")
	for range 2 {
		p, err := b.Apply(t.Context(), home, "s", b.recorded("s"))
		b.must(err)
		undo, err := p.Carry(t.Context())
		b.must(err)
		b.w = home.Above(home.Sub)
		b.equal(fmt.Sprint(p.Left, b.sh("cat a")), "[app/x.log]3\n")
		b.restore(undo, 0)
		b.equal(b.sh("cat a"), "2\n")
	}
}

func TestASecretThatIsMovedComesBack(t *testing.T) {
	b := newBench(t, "git init -q; touch .gitignore; echo hush > id_rsa; seq 9 > a; git add .; git commit -qm x; echo data > .gitignore; echo mine > data; sleep 0.05")
	ending := b.run("git checkout -q .gitignore; mv id_rsa deploy; echo 10 >> a")
	b.equal(fmt.Sprint(ending.Files, ending.Unkept), "[.gitignore a deploy id_rsa] []")
	b.sh("echo mine >> a")
	b.run("echo 11 >> a")
	b.equal(strings.Contains(b.sh("git --git-dir ../store/git cat-file --batch-all-objects --batch"), "hush"), false)
	p, _ := b.restore("s", 0)
	b.equal(fmt.Sprint(p.Since, p.Left, b.sh("cat data id_rsa; ls")), "[a] []mine\nhush\na\ndata\nid_rsa\n")
}
