package record

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

// BenchmarkRecording takes turns at git status and at both ends of a run, in a repository of 20,000
// files of 2 KB in 1,000 directories. It has a .env, a development database, and a node_modules of 50,000 files,
// which git ignores. The run changes ten of its files, with a command.
func BenchmarkRecording(t *testing.B) {
	b := newBench(t, "git init -q")
	write := func(i int, mark any) {
		dir := fmt.Sprintf("%s/d%d/e%d", b.w.Dir, i/500, i/20)
		b.must(os.MkdirAll(dir, 0o700))
		b.must(os.WriteFile(fmt.Sprintf("%s/f%d.go", dir, i), []byte(strings.Repeat(fmt.Sprintln("// line of file", i, mark), 80)), 0o600))
	}
	for i := range 20_000 {
		write(i, "new")
	}
	for i := range 50_000 {
		dir := fmt.Sprintf("%s/node_modules/p%d/d%d", b.w.Dir, i/50, i/10)
		b.must(os.MkdirAll(dir, 0o700))
		b.must(os.WriteFile(fmt.Sprintf("%s/f%d.js", dir, i), []byte(fmt.Sprintln("// module", i)), 0o600))
	}
	b.sh("echo API_KEY=k3y-0f-the-bench > .env; head -c 5000000 /dev/urandom > dev.sqlite")
	b.sh("printf '%s\n' '*.log' node_modules .env dev.sqlite > .gitignore; git add .; git -c gc.auto=0 commit -qm x; git gc -q")
	time.Sleep(clockGrain) // neither git nor we can rely on a file's time until then
	times := map[string][]time.Duration{}
	timed := func(name string, f func()) {
		started := time.Now()
		f()
		times[name] = append(times[name], time.Since(started))
	}
	timed("first", func() { b.must(b.Begin(t.Context(), b.w, "first", "m", true)) })
	b.must(b.Sessions.Forget(t.Context(), "first", "m"))

	for n := 0; t.Loop(); n++ {
		timed("status", func() { b.must(exec.Command("git", "-C", b.w.Dir, "status").Run()) })
		session := fmt.Sprint("s", n)
		timed("begin", func() { b.must(b.Begin(t.Context(), b.w, session, "m", true)) })
		for i := range 10 {
			write(i*2000, n)
		}
		timed("end", func() {
			ending, err := b.End(t.Context(), b.w, session, "m", commanding("make"))
			b.must(err)
			b.equal(len(ending.Files), 10)
		})
		b.must(b.Tidy(t.Context(), b.w.Rules, Limits{time.Hour, 1 << 30, 1 << 30}))
	}
	median := func(name string) float64 {
		return slices.Sorted(slices.Values(times[name]))[len(times[name])/2].Seconds() * 1000
	}
	t.ReportMetric(0, "ns/op")
	for name := range times {
		t.ReportMetric(median(name), "ms-"+name)
	}
	if ratio := max(median("begin"), median("end")) / median("status"); ratio > 2 {
		t.Errorf("begin took %.1f ms and end %.1f, which is %.2f times git status", median("begin"), median("end"), ratio)
	}
}
