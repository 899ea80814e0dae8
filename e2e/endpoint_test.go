package e2e

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// endpoint is a running `opencode-gateway serve`. At the end of the test it checks
// that nothing which must stay inside is in a reply or a log.
type endpoint struct {
	gateway
	url     string
	process *exec.Cmd

	mu      sync.Mutex
	replies bytes.Buffer
}

// Every script's prompt starts with play-script. No pattern may be short enough to turn up in a random handle.
var inside = regexp.MustCompile(`(ses|msg|prt|per|que)_[0-9a-f]{12}|ocg_[A-Z2-7]{52}|eyJ[\w-]+\.eyJ|"proof"|play-script|provider-detail|private-thought`)

func (g gateway) listen() *endpoint {
	g.Helper()
	output, err := os.CreateTemp(g.dir, "listen-")
	g.must(err)
	defer func() { _ = output.Close() }()
	e := &endpoint{gateway: g, process: g.command(g.own, "serve", "--listen", "127.0.0.1:0", "--workspace", ".")}
	e.process.Stdout, e.process.Stderr = output, output
	g.must(e.process.Start())
	g.Cleanup(func() {
		e.stop(syscall.SIGTERM)
		// A transcript is the one reply that has its caller's own words.
		replies := regexp.MustCompile(`"role\\?":\\?"user\\?",\\?"text\\?":\\?"play-script`).ReplaceAllString(e.replies.String(), "")
		if all := replies + g.logs() + g.read(output.Name()); inside.MatchString(all) {
			at := inside.FindStringIndex(all)
			g.Errorf("this got out: %s", all[max(0, at[0]-200):at[1]])
		}
	})
	g.eventually("the gateway to listen", func() bool { return strings.Contains(g.read(output.Name()), "\n") })
	e.url = g.match(`at (http://\S+)`, g.read(output.Name()))
	return e
}

func (e *endpoint) stop(signal os.Signal) {
	_ = e.process.Process.Signal(signal)
	_ = e.process.Wait()
}

// credential runs one of those commands, and returns its output, which may be a key.
func (g gateway) credential(arguments ...string) string {
	g.Helper()
	out, err := g.command(g.own, append([]string{"credential"}, arguments...)...).Output()
	g.must(err)
	return strings.TrimSuffix(string(out), "\n")
}

// bearer is an HTTP client that sends a key.
type bearer struct {
	key       string
	transport *http.Transport
	record    func([]byte)
}

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	if b.key != "" {
		r.Header.Add("Authorization", "Bearer "+b.key)
	}
	response, err := b.transport.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	defer func(body io.Closer) { _ = body.Close() }(response.Body)
	body, err := io.ReadAll(response.Body)
	b.record(body)
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, err
}

func (e *endpoint) client(key string) *http.Client {
	transport := new(http.Transport)
	e.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Timeout: patience, Transport: bearer{key, transport, func(body []byte) {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.replies.Write(body)
	}}}
}

// as connects the official Go client with a key or a token.
func (e *endpoint) as(key string) caller { return e.on("2026-07-28", key) }

func (e *endpoint) on(protocol, key string) caller {
	e.Helper()
	client := mcp.NewClient(&mcp.Implementation{Name: "e2e", Version: "1"}, nil)
	session, err := client.Connect(context.Background(), &mcp.StreamableClientTransport{Endpoint: e.url, HTTPClient: e.client(key), MaxRetries: -1}, &mcp.ClientSessionOptions{ProtocolVersion: protocol})
	e.must(err)
	a := &agent{world: e.world, client: session}
	e.Cleanup(a.leave)
	return caller{a}
}

const catalogCall = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"catalog_get"}}`

// request sends a bare HTTP request. Headers are names and values in turn.
func (e *endpoint) request(client *http.Client, method, path, body string, headers ...string) (status int, header http.Header, content string) {
	e.Helper()
	r, err := http.NewRequest(method, strings.TrimSuffix(e.url, "/mcp")+path, strings.NewReader(body))
	e.must(err)
	r.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	for pair := range slices.Chunk(headers, 2) {
		if r.Header.Add(pair[0], pair[1]); pair[0] == "Host" {
			r.Host = pair[1]
		}
	}
	response, err := client.Do(r)
	e.must(err)
	defer func() { _ = response.Body.Close() }()
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, response.Header, string(data)
}

// knock returns the status of a plain call with a key.
func (e *endpoint) knock(key string) int {
	e.Helper()
	status, _, _ := e.request(e.client(key), http.MethodPost, "/mcp", catalogCall)
	return status
}

// until polls a job for as long as it is running, and expects it then to have this status.
func (c caller) until(status string, job answer) answer {
	c.Helper()
	c.eventually("the job", func() bool {
		if job.at("status") == "running" {
			job = c.ok("job_get", args{"job": job.at("job")})
		}
		return job.at("status") != "running"
	})
	if job.at("status") != status {
		c.Fatalf("want %s, got %s", status, job.text)
	}
	return job
}

// plays runs a script in a session, or with "" in a new one, until it has this status.
func (c caller) plays(status, session string, s *script) answer {
	c.Helper()
	return c.until(status, c.ok("agent_run", args{"message": s.prompt, "session": session}))
}

// resource reads one as if it were a tool's reply.
func (c caller) resource(uri string) reply {
	result, err := c.client.ReadResource(c.Context(), &mcp.ReadResourceParams{URI: uri})
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return reply{text: string(refusal.Data), failed: true}
	}
	c.must(err)
	return reply{text: result.Contents[0].Text}
}
