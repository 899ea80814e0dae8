package handler

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/mock"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/output"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/har"
)

// One answer may be this large, and all the files of a set of rules this.
const maxMockBody, maxMockFiles = 20 << 20, 100 << 20

func init() {
	Register(action.MockRequests, mockRequests).Check(func(args action.MockRequestsArgs) (err error) {
		for i := 0; i < len(args.Rules) && err == nil; i++ {
			_, err = mockHeader(args.Rules[i].Headers)
		}
		return err
	})
}

func mockRequests(ctx context.Context, env *Env, args action.MockRequestsArgs) (reply.Result, error) {
	rules, files := make([]mock.Rule, len(args.Rules)), mockFiles{env, maxMockFiles}
	for i, given := range args.Rules {
		rule, err := files.ruleFor(given)
		if denied := env.Guard.NoScripts(); err == nil && denied != nil && rule.ServesCode() {
			err = denied
		}
		if err != nil {
			return nil, fault.From(err).At("rules[%d], so your rules are as they were", i)
		}
		rules[i] = rule
	}
	now := mock.NewSet(rules, env.Guard.NoScripts())
	result := reply.Mocking{Rules: now.Rules(), Last: env.SwapMocks(now).Rules()}
	env.Tabs.CatchUp(ctx)
	return result, nil
}

// mockFiles reads those of one set of rules.
type mockFiles struct {
	env  *Env
	room int64
}

func (f *mockFiles) ruleFor(given action.MockRule) (r mock.Rule, err error) {
	r = mock.Rule{URL: given.URL, Method: strings.ToUpper(given.Method), Times: given.Times, Response: cdp.Response{Delay: given.Delay.Or(0), Abort: given.Abort}}
	var body []byte
	var kind string
	switch {
	case given.HAR != "":
		if r.Archive, err = f.archive(given.HAR); err == nil && given.Rebase != nil {
			r.Archive.Rebase(given.Rebase.From, given.Rebase.To)
		}
		return r, err
	case given.JSON != "":
		body, kind = []byte(given.JSON), "application/json"
	case given.FilePath != "":
		body, err = f.read(given.FilePath, maxMockBody)
		kind = mime.TypeByExtension(filepath.Ext(given.FilePath))
	case given.Body != nil && !given.Abort:
		body = []byte(*given.Body)
	case given.Status == 0 && given.Headers == "":
		return r, nil
	}
	header, _ := mockHeader(given.Headers) // it has been checked
	header.Set("Content-Type", cmp.Or(header.Get("Content-Type"), kind, http.DetectContentType(body)))
	r.Response.Status, r.Response.Header, r.Response.Body = cmp.Or(given.Status, http.StatusOK), header, body
	return r, err
}

func mockHeader(given string) (http.Header, error) {
	var values map[string]any
	if given != "" && json.Unmarshal([]byte(given), &values) != nil {
		return nil, action.MockRequests.Misuse(`headers must be an object, such as {"Retry-After":"5"}`)
	}
	header := http.Header{}
	for name, value := range values {
		line, isText := value.(string)
		if !isText {
			line = text.Marshal(value)
		}
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(line) {
			return nil, action.MockRequests.Misuse(fmt.Sprintf("HTTP does not allow the header %s, or its value", text.Quote(name, 80)))
		}
		header.Set(name, line)
	}
	return header, nil
}

func (f *mockFiles) read(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, output.Failed(err)
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil {
		if f.room -= info.Size(); info.Size() > limit || f.room < 0 {
			return nil, fault.New(fault.InputTooLarge, "%s is too large", path).Advise("An answer may have %d MB, and all the files %d MB.", maxMockBody>>20, maxMockFiles>>20)
		}
	}
	return io.ReadAll(file)
}

func (f *mockFiles) archive(path string) (*mock.Archive, error) {
	data, err := f.read(path, maxMockFiles)
	if err != nil {
		return nil, err
	}
	var archive *mock.Archive
	entries, err := har.Read(bytes.NewReader(data))
	if err == nil {
		archive, err = mock.NewArchive(entries, func(name string) ([]byte, error) {
			attached, err := f.env.Guard.Input(filepath.Join(filepath.Dir(path), name))
			if err != nil {
				return nil, err
			}
			return f.read(attached, maxMockBody)
		})
	}
	switch {
	case fault.Has(err, fault.PathDenied), fault.Has(err, fault.InputTooLarge):
		return nil, err
	case err != nil:
		return nil, fault.New(fault.InvalidArguments, "%s cannot be read as a HAR file: %s", path, text.Line(err.Error(), maxURL)).Advise("If it is a zip, unpack it and give the .har in it.")
	case archive.Usable == 0:
		return nil, fault.New(fault.InvalidArguments, "%s holds no answer with its body", path).Advise("Save it again, with its content.")
	}
	return archive, nil
}
