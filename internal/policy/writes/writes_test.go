package writes

import (
	"strings"
	"testing"
)

func TestOnlyAPlainGraphQLQueryIsNoWrite(t *testing.T) {
	for _, c := range []struct {
		path, body string
		writes     bool
		mutations  string
	}{
		{"/graphql", `{"query": "{ orders { id } }"}`, false, ""},
		{"/graphql?op=Orders", `{"query": "# mutation\nquery Orders { mutation }", "operationName": null, "variables": {}}`, false, ""},
		{"/api", `[{"query": "{a}"}, {"query": "fragment F on Q {b} query {...F}"}]`, false, ""},
		{"/v1/gql", `{"query": "query A {a} mutation B {b}", "operationName": "A"}`, false, ""},
		{"/graphql", `{"query": "query A {a} mutation B {b}", "operationName": "B"}`, true, "B"},
		{"/graphql", `{"query": "query A {a} mutation A {b}", "operationName": "A"}`, true, "A"},
		{"/graphql", `{"query": "query A {a} mutation B {b}"}`, true, "B"},
		{"/graphql", `[{"query": "{a}"}, {"query": "\u006dutation { deleteOrder(id: 12) }"}]`, true, "deleteOrder"},
		{"/graphql", `{"query": "mutation {b}", "query": "{a}"}`, true, ""},
		{"/graphql", `{"query": "{a}", "Query": "mutation {b}"}`, true, ""},
		{"/graphql", `{"query": "{a}", "documentId": "7"}`, true, ""},
		{"/graphql", `{"extensions": {"persistedQuery": {"sha256Hash": "ab"}}}`, true, ""},
		{"/graphql", `{"query": "{a}"} {"query": "mutation {b}"}`, true, ""},
		{"/graphql", `{"query": "blue shoes"}`, true, ""},
		{"/graphql", `{"query": "` + strings.Repeat("{a", 100_000) + `"}`, true, ""},
		{"/graphql", `[]`, true, ""},
		{"/graphql?query=mutation{b}", `{"query": "{a}"}`, true, ""},
		{"/graphql?%71uery=mutation{b}", `{"query": "{a}"}`, true, ""},
		{"/orders/12/delete", `{"query": "{a}"}`, true, ""},
	} {
		writes, mutations := Judge(Request{"POST", "https://app.example" + c.path, "application/json; charset=utf-8", []byte(c.body)})
		if writes != c.writes || mutations != c.mutations {
			t.Errorf("%s %.80s: got %v and %q", c.path, c.body, writes, mutations)
		}
	}
}

func TestTheMethodAndTheTypeCount(t *testing.T) {
	query := []byte(`{"query": "{a}"}`)
	for want, requests := range map[bool][]Request{
		false: {{Method: "GET"}, {Method: "HEAD"}, {Method: "OPTIONS"}, {"POST", "/graphql", "application/graphql", []byte("{a}")}},
		true:  {{Method: "PURGE"}, {"DELETE", "/graphql", "application/json", query}, {"POST", "/graphql", "text/plain", query}},
	} {
		for _, r := range requests {
			if writes, _ := Judge(r); writes != want {
				t.Errorf("%+v writes: %v", r, writes)
			}
		}
	}
}

func TestOnlyAnotherSitesAnalyticsMeasure(t *testing.T) {
	for address, want := range map[string]bool{
		"https://region1.analytics.example/g/collect": true, "https://other.example/v1/track": true,
		"https://api.shop.example/track": false, "https://calendar.example/api/events": false,
		"https://payments.example/v1/charges": false, "https://other.example/login": false,
	} {
		if Measures("https://www.shop.example/cart", address) != want {
			t.Errorf("%s should measure: %v", address, want)
		}
	}
}
