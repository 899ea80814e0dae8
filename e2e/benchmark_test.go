package e2e

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/proc"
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
	b.ReportMetric(medianMillis(through)-medianMillis(direct), "ms-added")
	b.ReportMetric(float64(peak)/1e6, "MB-peak")
}
