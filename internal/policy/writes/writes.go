// Package writes tells the requests that may change something on a server from those that only read.
//
// Host rules rest on it, so whatever it cannot be sure of is a write.
package writes

import (
	"bytes"
	"encoding/json"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
	"golang.org/x/net/publicsuffix"
)

// maxTokens bounds the work that a page can ask of the parser.
const maxTokens = 50_000

// Request is what is judged. Its Body is nil unless all of it is known.
type Request struct {
	Method, URL, ContentType string
	Body                     []byte
}

// Safe reports whether a method only reads.
func Safe(method string) bool {
	return method == http.MethodGet || method == http.MethodHead || method == http.MethodOptions
}

// Judge reports whether a request writes, and names the GraphQL mutations that it holds.
func Judge(r Request) (writes bool, mutations string) {
	if Safe(r.Method) {
		return false, ""
	}
	operations := operationsIn(r)
	writes = operations == nil || !atGraphQLEndpoint(r)
	var names []string
	for _, o := range operations {
		if o.Operation == ast.Mutation {
			writes, names = true, append(names, nameOf(o))
		}
	}
	return writes, strings.Join(names, ", ")
}

func nameOf(o *ast.OperationDefinition) string {
	if o.Name == "" && len(o.SelectionSet) > 0 {
		if field, ok := o.SelectionSet[0].(*ast.Field); ok {
			return field.Name
		}
	}
	return o.Name
}

var (
	endpoint = regexp.MustCompile(`(?i)graphql|\bgql\b|^(/v\d+)?(/api)?(/v\d+)?(/query)?/?$`)
	// overrides are the parts of an address that some servers heed in place of the body, or of the method.
	overrides = regexp.MustCompile(`(?i)(^|[&;])(query|operationName|_method|id|doc(ument)?_?id)=|%[^&=]*=`)
)

// atGraphQLEndpoint keeps a query's body from passing a request that goes to, say, /orders/12/delete.
func atGraphQLEndpoint(r Request) bool {
	u, err := url.Parse(r.URL)
	return err == nil && r.Method == http.MethodPost && endpoint.MatchString(u.Path) && !overrides.MatchString(u.RawQuery)
}

// operationsIn returns those that a request runs, or nil unless its body is GraphQL and nothing else.
func operationsIn(r Request) (operations []*ast.OperationDefinition) {
	kind, _, _ := mime.ParseMediaType(r.ContentType)
	if kind == "application/graphql" {
		return operationsOf(string(r.Body), "")
	} else if !strings.Contains(kind, "json") {
		return nil
	}
	var batch []json.RawMessage
	if json.Unmarshal(r.Body, &batch) != nil {
		batch = []json.RawMessage{r.Body}
	}
	for _, one := range batch {
		found := operationsOf(documentIn(one))
		if found == nil {
			return nil
		}
		operations = append(operations, found...)
	}
	return operations
}

// documentIn returns "" for an object with any other member, or with one twice: servers differ on which counts.
func documentIn(object []byte) (document, operation string) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if first, _ := decoder.Token(); first != json.Delim('{') || !json.Valid(object) {
		return "", ""
	}
	members := map[json.Token]any{"query": &document, "operationName": &operation, "variables": new(any), "extensions": new(any)}
	for decoder.More() {
		name, _ := decoder.Token()
		if members[name] == nil || decoder.Decode(members[name]) != nil {
			return "", ""
		}
		delete(members, name)
	}
	return document, operation
}

func operationsOf(document, name string) []*ast.OperationDefinition {
	parsed, err := parser.ParseQueryWithTokenLimit(&ast.Source{Input: document}, maxTokens)
	if err != nil {
		return nil
	}
	chosen := slices.DeleteFunc(parsed.Operations, func(o *ast.OperationDefinition) bool { return name != "" && o.Name != name })
	if len(chosen) == 0 {
		return nil
	}
	return chosen
}

var measuring = regexp.MustCompile(`(?i)analytic|telemetry|doubleclick|adservice|sentry|posthog|segment\.|amplitude|mixpanel|hotjar|clarity\.ms|` +
	`\b(collect(or)?|track(ing|er)?|metrics|beacons?|pixel|rum|intake|envelope)\b`)

// Measures reports whether a POST that a page makes with no credentials of its own looks like another site's analytics.
// That decides only how much is said of it, never whether it may be sent.
func Measures(page, address string) bool {
	from, err := url.Parse(page)
	to, failed := url.Parse(address)
	return err == nil && failed == nil && siteOf(from) != siteOf(to) && measuring.MatchString(to.Host+to.Path)
}

func siteOf(u *url.URL) string {
	if site, err := publicsuffix.EffectiveTLDPlusOne(u.Hostname()); err == nil {
		return site
	}
	return u.Hostname()
}
