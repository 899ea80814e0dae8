package reply

import (
	"regexp"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/capture"
)

// issueAdvice has the usual remedy for the common kinds, by code.
var issueAdvice = map[string]string{
	"BlockedByResponseIssue":     "A cross-origin policy blocked a response. Compare its Cross-Origin-Resource-Policy with the page's Cross-Origin-Embedder-Policy.",
	"ContentSecurityPolicyIssue": "The page's Content-Security-Policy forbids this. Allow the source in the directive named below, or give inline code a nonce.",
	"CookieIssue":                "A cookie was or will be held back. One that crosses sites needs SameSite=None and Secure, and its Domain must cover the host.",
	"CorsIssue":                  "The server must allow this origin, method and these headers with Access-Control-Allow-* headers, in its answer to a preflight too.",
	"DeprecationIssue":           "The page uses a feature that the browser is going to remove. The type below names it.",
	"MixedContentIssue":          "A page on HTTPS asked for something over HTTP. Serve that over HTTPS too.",
	"StylesheetLoadingIssue":     "A style sheet was not applied. Check its address, and that each @import comes before the other rules.",
}

// issueTitles has words for the issues whose names say too little, by reason or else by code.
var issueTitles = map[string]string{
	"QuirksModeIssue": "The page is laid out in quirks mode; start it with <!doctype html>",
	"FormEmptyIdAndNameAttributesForInputError":                  "A form field has neither an id nor a name",
	"FormDuplicateIdForInputError":                               "Fields of one form have the same id",
	"FormInputWithNoLabelError":                                  "A form field has no label",
	"FormLabelHasNeitherForNorNestedInputError":                  "A label is tied to no form field",
	"FormLabelForNameError":                                      "A label's for attribute has a field's name, where it needs its id",
	"FormLabelForMatchesNonExistingIdError":                      "A label's for attribute matches no id",
	"FormAriaLabelledByToNonExistingIdError":                     "An aria-labelledby attribute matches no id",
	"FormAutocompleteAttributeEmptyError":                        "A form field's autocomplete attribute is empty",
	"FormInputAssignedAutocompleteValueToIdOrNameAttributeError": "A form field that could be filled in automatically has no autocomplete attribute",
}

var wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z])`)

// issueTitle spells out the browser's own names, which covers the kinds that it adds later.
func issueTitle(issue *capture.Issue) string {
	for _, name := range append([]string{issue.Code}, issue.Reasons...) {
		if title, ok := issueTitles[name]; ok {
			return title
		}
	}
	spaced := func(name string) string {
		return strings.TrimPrefix(wordStart.ReplaceAllString(name, "$1$3 $2$4"), "k ")
	}
	title := strings.TrimSuffix(spaced(issue.Code), " Issue")
	if issue.Reasons == nil {
		return title
	}
	reasons := make([]string, len(issue.Reasons))
	for i, reason := range issue.Reasons {
		reasons[i] = strings.ToLower(spaced(reason))
	}
	return title + ": " + strings.Join(reasons, ", ")
}
