package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/proc"
)

// direct asks the server of external without the gateway.
func (g gateway) direct(server args, method, path string, body any) answer {
	data, _ := json.Marshal(body)
	request, err := http.NewRequest(method, server["url"].(string)+path, bytes.NewReader(data))
	g.must(err)
	request.SetBasicAuth("opencode", "secret")
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	g.must(err)
	defer func() { _ = response.Body.Close() }()
	data, err = io.ReadAll(response.Body)
	if err != nil || response.StatusCode/100 != 2 {
		g.Errorf("%s: %s %s, %v", path, response.Status, data, err)
	}
	return answer{reply{text: string(data)}}
}

func timed(f func()) time.Duration {
	started := time.Now()
	f()
	return time.Since(started)
}

func medianMillis(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
}

// atMost reports a figure that has a target.
func atMost(b *testing.B, target, figure float64, unit string) {
	if b.ReportMetric(figure, unit); figure > target {
		b.Errorf("%.1f %s is over %v", figure, unit, target)
	}
}

// BenchmarkDelegate takes turns at one run through the gateway and the same run
// without it, on one server: a new session in which the agent reads a file and answers.
func BenchmarkDelegate(b *testing.B) {
	w := newWorldAlone(b)
	b.Cleanup(http.DefaultClient.CloseIdleConnections)
	g := w.gateway("1.19", nil)
	w.commit(map[string]string{"note.txt": "A note."})
	server := g.external()
	g.configure(args{"opencode": server})
	c, task := g.stdio(), g.script(reads("note.txt"), says("Read.")).prompt
	first := c.ok("delegate_task", args{"task": task}).at("session_id")
	rules := json.RawMessage(g.direct(server, http.MethodGet, "/session/"+first, nil).at("permission"))

	var through, direct []time.Duration
	var peak int64
	for b.Loop() {
		through = append(through, timed(func() { w.equal(c.ok("delegate_task", args{"task": task}).at("summary"), "Read.") }))
		peak = max(peak, proc.Resident(c.adapter.Process.Pid))
		direct = append(direct, timed(func() {
			id := g.direct(server, http.MethodPost, "/session", args{"title": "Direct", "permission": rules}).at("id")
			w.contains(g.direct(server, http.MethodPost, "/session/"+id+"/message", args{"agent": "gateway", "parts": []args{{"type": "text", "text": task}}}).text, "Read.")
		}))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(medianMillis(direct), "ms-direct")
	atMost(b, 50, medianMillis(through)-medianMillis(direct), "ms-added")
	atMost(b, 30, float64(peak)/1e6, "MB-peak")
}

// BenchmarkPolling has 100 clients, each with a credential and a running job, poll five
// times a second for 30 s, while one more asks OpenCode itself for the sessions' status.
// Then one client polls as fast as it can.
func BenchmarkPolling(b *testing.B) {
	const clients, interval, duration = 100, 200 * time.Millisecond, 30 * time.Second
	w := newWorldAlone(b)
	b.Cleanup(http.DefaultClient.CloseIdleConnections)
	g := w.gateway("1.19", nil)
	server := g.external()
	g.configure(args{"opencode": server, "serve": args{"limits": args{"totalJobs": clients}}})
	e := g.listen()
	var stalled atomic.Int64
	var key string
	polls := []func(){func() { g.direct(server, http.MethodGet, "/session/status", nil) }}
	for i := range clients {
		key = g.credential("add", fmt.Sprint("c", i), "chat")
		c := e.as(key)
		poll := args{"job": c.ok("agent_run", args{"message": g.script(stalls(&stalled)).prompt, "waitMs": 0}).at("job"), "waitMs": 0}
		polls = append(polls, func() { w.contains(c.tool("job_get", poll).text, `"status":"running"`) })
	}
	w.eventually("every job", func() bool { return stalled.Load() == clients })

	for b.Loop() {
		times := make([][]time.Duration, len(polls))
		var polling sync.WaitGroup
		for i, poll := range polls {
			polling.Go(func() {
				time.Sleep(interval * time.Duration(i) / clients)
				for ticks := time.Tick(interval); len(times[i]) < int(duration/interval); <-ticks {
					times[i] = append(times[i], timed(poll))
				}
			})
		}
		var resident []float64
		for _, at := range []string{"10", "20", "30"} {
			time.Sleep(duration / 3)
			resident = append(resident, float64(proc.Resident(e.process.Process.Pid))/1e6)
			atMost(b, 1.15*resident[0], resident[len(resident)-1], "MB-at-"+at+"s")
		}
		polling.Wait()
		through := slices.Concat(times[1:]...)
		b.ReportMetric(float64(len(through)), "polls")
		atMost(b, medianMillis(times[0])+5, medianMillis(through), "ms-through")
		b.ReportMetric(medianMillis(times[0]), "ms-direct")
	}
	statuses, flood := map[int]float64{}, e.client(key)
	for range 2000 {
		status, _, _ := e.request(flood, http.MethodPost, "/mcp", catalogCall)
		statuses[status]++
	}
	w.equal(statuses[http.StatusTooManyRequests] > 0 && statuses[http.StatusOK]+statuses[http.StatusTooManyRequests] == 2000, true)
	b.ReportMetric(statuses[http.StatusTooManyRequests], "of-2000-refused")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkWorktrees has four tasks at work at once, each with a worktree and a server, and counts the diffs that have only their own file.
func BenchmarkWorktrees(b *testing.B) {
	w := newWorldAlone(b)
	g := w.gateway("1.19", nil)
	w.commit(map[string]string{"a.txt": "one\n"})
	c, own := g.stdio(), 0
	for b.Loop() {
		for i, r := range g.together(c, 4, true) {
			if c.ok("get_diff", args{"session_id": r.at("session_id")}).at("files") == fmt.Sprintf(`[{"additions":1,"deletions":0,"path":"true%d","status":"added"}]`, i) {
				own++
			}
		}
	}
	b.ReportMetric(float64(own)/float64(b.N), "of-4-own")
	w.equal(own, 4*b.N)
}
