package adapter

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
)

// Every other action may change a page or a file, so a new one must be put here or prove destructive.
var (
	readOnly = strings.Fields(`list_pages list_downloads list_console_messages get_console_message list_network_requests
		inspect check_layout list_storage list_page_tools get_css_styles performance_analyze_insight`)
	harmless = strings.Fields("select_page scroll resize_page emulate request_user")
)

func TestTheHintsOfDirectToolsAreTrue(t *testing.T) {
	savesAFile := regexp.MustCompile(`(?i)\bsave (it|the)\b`)
	for _, act := range action.All() {
		tool := directTool(act)
		hints, reads := tool.Annotations, slices.Contains(readOnly, act.Name)
		if hints.ReadOnlyHint != reads {
			t.Errorf("%s has readOnlyHint %v", act.Name, hints.ReadOnlyHint)
		}
		if *hints.DestructiveHint == (reads || slices.Contains(harmless, act.Name)) {
			t.Errorf("%s has destructiveHint %v", act.Name, *hints.DestructiveHint)
		}
		if words, _ := json.Marshal(tool); savesAFile.Match(words) && !*hints.DestructiveHint {
			t.Errorf("%s says that it saves a file, and is not destructive", act.Name)
		}
		if hints.IdempotentHint || hints.OpenWorldHint != nil && !*hints.OpenWorldHint {
			t.Errorf("%s promises what no web page does", act.Name)
		}
	}
}
