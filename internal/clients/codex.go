package clients

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/atomicfile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/text"
)

// codex is the path of its config.toml.
type codex string

func (codex) entry(ctx context.Context) (string, error) {
	out, err := run(ctx, "codex", "mcp", "get", server, "--json")
	if err != nil && strings.Contains(err.Error(), "No MCP server named") {
		return "", nil
	}
	var entry struct{ Transport struct{ Command, URL string } }
	if err == nil {
		err = json.Unmarshal(out, &entry)
	}
	return cmp.Or(entry.Transport.Command, entry.Transport.URL), err
}

func (codex) add(ctx context.Context, adapter string) error {
	_, err := run(ctx, "codex", "mcp", "add", server, "--", adapter)
	return err
}

func (codex) remove(ctx context.Context) error {
	_, err := run(ctx, "codex", "mcp", "remove", server)
	return err
}

// codexNeeds returns the keys that its command cannot set, each with its value. Without them it keeps our
// variables and the display from the adapter, asks about every call, and ends one at 300 s.
func codexNeeds() [][2]string {
	variables := slices.Concat(config.Desktop, config.Network)
	for _, s := range config.Settings {
		variables = append(variables, config.Prefix+s.Name)
	}
	return [][2]string{{"default_tools_approval_mode", `"approve"`}, {"tool_timeout_sec", "600"}, {"env_vars", text.Marshal(variables)}}
}

// codexTable matches our table's header, and then its lines.
var codexTable = regexp.MustCompile(`(?m)^[ \t]*\[mcp_servers\."?` + server + `"?\].*?(\r?\n)((?:[ \t]*(?:[^\[ \t\n].*)?(?:\n|\z))*)`)

// complete adds those that the entry lacks, and adds what it did to what is said.
func (c codex) complete(said string) (string, error) {
	data, err := os.ReadFile(string(c))
	if err != nil {
		return "", err
	}
	completed, added, ok := completeCodex(string(data))
	if !ok {
		return "", fmt.Errorf("%s has no table [mcp_servers.%s] to complete; uninstall, and install again", c, server)
	} else if added == nil {
		return said, nil
	}
	said += fmt.Sprintf("\nSet %s for it in %s.", strings.Join(added, ", "), c)
	if slices.Contains(added, codexNeeds()[0][0]) {
		said += " Codex will not ask before a browser action; take out the first if it should."
	}
	return said, atomicfile.Replace(string(c), strings.NewReader(completed))
}

func completeCodex(toml string) (completed string, added []string, ok bool) {
	at := codexTable.FindStringSubmatchIndex(toml)
	if at == nil {
		return toml, nil, false
	}
	var lines strings.Builder
	for _, need := range codexNeeds() {
		if !regexp.MustCompile(`(?m)^\s*"?` + need[0] + `"?\s*=`).MatchString(toml[at[4]:at[5]]) {
			added = append(added, need[0])
			lines.WriteString(need[0] + " = " + need[1] + toml[at[2]:at[3]])
		}
	}
	return toml[:at[4]] + lines.String() + toml[at[4]:], added, true
}
