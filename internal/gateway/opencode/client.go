package opencode

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/problem"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
)

const (
	// callTimeout is ample, since no call waits for a model.
	callTimeout = 30 * time.Second
	// maxCalls is how many calls one server has under way; others wait.
	maxCalls = 32
	maxReply = 64 << 20
)

// client is HTTP to one directory of one server, of either version.
type client struct {
	base, dir          string
	username, password string
	http               *http.Client
}

func newClient(base, dir, username, password string) *client {
	return &client{strings.TrimSuffix(base, "/"), dir, username, password, &http.Client{
		// One more is for the events. The server closes a connection that has been idle for 5 s.
		Transport:     &http.Transport{MaxConnsPerHost: maxCalls + 1, MaxIdleConnsPerHost: maxCalls, IdleConnTimeout: 3 * time.Second, DisableCompression: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

func (c *client) Close() { c.http.CloseIdleConnections() }

// Quote returns what OpenCode or a provider has said, fit for an error or a log.
func Quote(message string) string { return text.Line(secret.Redact(text.Cut(message, 4000)), 500) }

// send returns a successful response, whose body the caller must close.
func (c *client) send(ctx context.Context, method, path string, query url.Values, body any) (*http.Response, error) {
	var content []byte
	if body != nil {
		content, _ = json.Marshal(body) // plain data
	}
	request, err := http.NewRequestWithContext(ctx, method, c.base+path+"?"+query.Encode(), bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-Opencode-Directory", url.PathEscape(c.dir))
	if c.password != "" {
		request.SetBasicAuth(c.username, c.password)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, unreachable(ctx, err)
	}
	if response.StatusCode/100 == 2 && !strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") {
		return response, nil
	}
	defer func() { _ = response.Body.Close() }()
	return nil, refusal(response, path)
}

func unreachable(ctx context.Context, err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // without the address, which names a session
	}
	return cmp.Or(context.Cause(ctx), error(problem.New(problem.OpenCodeUnavailable, "OpenCode cannot be reached: %v", err)))
}

// ErrNoSession means that OpenCode has no such session.
var ErrNoSession = problem.New(problem.SessionNotFound, "there is no such session")

// ErrNotPending means that a request has been answered, or has ended with its run.
var ErrNotPending = problem.New(problem.NotPending, "the request is no longer pending")

var requestPath = regexp.MustCompile(`/(permission|question|form)/`)

func refusal(response *http.Response, path string) error {
	said, _ := io.ReadAll(io.LimitReader(response.Body, 4000))
	switch status := response.StatusCode; {
	case status/100 == 2:
		return problem.New(problem.OpenCodeNotAvailable, "the server answers with web pages, not with the API of OpenCode")
	case status == http.StatusUnauthorized:
		return problem.New(problem.OpenCodeUnavailable, "OpenCode refused the password; check opencode.username and opencode.password")
	case (status == http.StatusNotFound || status == http.StatusConflict) && requestPath.MatchString(path):
		return ErrNotPending
	case status == http.StatusNotFound && strings.Contains(path, "/session/"):
		return ErrNoSession
	case status >= http.StatusBadGateway:
		return problem.New(problem.OpenCodeUnavailable, "OpenCode cannot be reached: HTTP %d", status)
	default:
		return problem.New(problem.OpenCodeError, "OpenCode answered %d: %s", status, Quote(string(said)))
	}
}

var errSilent = problem.New(problem.OpenCodeUnavailable, "OpenCode does not answer")

// call decodes the reply into result, which may be nil, and returns its headers.
func (c *client) call(ctx context.Context, method, path string, query url.Values, body, result any) (http.Header, error) {
	if ctx.Value(patient{}) == nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, callTimeout, errSilent)
		defer cancel()
	}
	response, err := c.send(ctx, method, path, query, body)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	if err != nil {
		return nil, unreachable(ctx, err)
	}
	if result != nil && json.Unmarshal(data, result) != nil {
		return nil, problem.New(problem.OpenCodeError, "OpenCode's reply is too large or cannot be read")
	}
	return response.Header, nil
}

type patient struct{}

// Patient returns a context whose calls have no deadline but its own. A server's
// first calls wait for it to load the directory.
func Patient(ctx context.Context) context.Context { return context.WithValue(ctx, patient{}, true) }

func get[T any](ctx context.Context, c *client, path string) (result T, err error) {
	_, err = c.call(ctx, http.MethodGet, path, nil, nil, &result)
	return result, err
}

// do is a call whose reply says nothing.
func (c *client) do(ctx context.Context, method, path string, body any) error {
	_, err := c.call(ctx, method, path, nil, body, nil)
	return err
}

func sessionPath(id string) string { return "/session/" + url.PathEscape(id) }

type object = map[string]any

// maxEvent is above every event that we use. Larger ones, which hold files and
// pictures, are skipped without being held in memory.
const maxEvent = 64 << 10

// follow hands handle each event that can be read as an E, until the stream breaks or ctx ends.
func follow[E any](ctx context.Context, c *client, handle func(E)) {
	response, err := c.send(ctx, http.MethodGet, "/event", nil, nil)
	if err != nil {
		return
	}
	defer func() { _ = response.Body.Close() }()
	for lines := bufio.NewReaderSize(response.Body, maxEvent); ; {
		line, cut, err := lines.ReadLine()
		var e E
		if data, ok := bytes.CutPrefix(line, []byte("data:")); ok && json.Unmarshal(data, &e) == nil {
			handle(e)
		}
		for cut && err == nil {
			_, cut, err = lines.ReadLine()
		}
		if err != nil {
			return
		}
	}
}
