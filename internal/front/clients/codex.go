package clients

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/atomicfile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
)

// codex is the path of its config.toml.
type codex string

func (c codex) entry(ctx context.Context) (string, error) {
	if _, err := exec.LookPath("codex"); err != nil {
		return c.written(), nil
	}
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

// written returns the command that the file names, for when there is no Codex to ask.
func (c codex) written() string {
	data, _ := os.ReadFile(string(c)) // with no file there is no entry
	if command := assignment("command", tomlString).FindSubmatch(codexTable.Find(data)); command != nil {
		return string(command[2][1 : len(command[2])-1])
	}
	return ""
}

func (codex) add(ctx context.Context, adapter string) error {
	_, err := run(ctx, "codex", "mcp", "add", server, "--", adapter)
	return err
}

func (c codex) remove(ctx context.Context) error {
	_, err := run(ctx, "codex", "mcp", "remove", server)
	return orByHand(err, string(c))
}

// codexTable matches our table's header, and then its lines.
var codexTable = regexp.MustCompile(`(?m)^[ \t]*\[mcp_servers\."?` + server + `"?\].*?(\r?\n)((?:[ \t]*(?:[^\[ \t\n].*)?(?:\n|\z))*)`)

// assignment matches a key, and then the start of its value.
func assignment(key, value string) *regexp.Regexp {
	return regexp.MustCompile(`(?m)^([ \t]*"?` + key + `"?[ \t]*=[ \t]*)` + value)
}

// edit changes the lines of our table, which end as its header does.
func (c codex) edit(change func(lines, end string) string) error {
	data, err := os.ReadFile(string(c))
	if err != nil {
		return err
	}
	at, toml := codexTable.FindSubmatchIndex(data), string(data)
	if at == nil {
		return fmt.Errorf("%s has no table [mcp_servers.%s] to change; uninstall, and install again", c, server)
	}
	if changed := toml[:at[4]] + change(toml[at[4]:at[5]], toml[at[2]:at[3]]) + toml[at[5]:]; changed != toml {
		return atomicfile.Replace(string(c), strings.NewReader(changed))
	}
	return nil
}

// tomlString matches a string on one line.
const tomlString = `("(?:[^"\\]|\\.)*"|'[^']*')`

func (c codex) repoint(_ context.Context, adapter string) error {
	return c.edit(func(lines, _ string) string {
		return assignment("command", tomlString).ReplaceAllString(lines, "${1}"+strings.ReplaceAll(text.Marshal(adapter), "$", "$$"))
	})
}

const approvalKey = "default_tools_approval_mode"

// complete sets what Codex's command cannot, and returns what there is to say of that.
func (c codex) complete(options Options) (said string, err error) {
	err = c.edit(func(lines, end string) string {
		completed, added := completeCodex(lines, end, options)
		if added != nil {
			said += fmt.Sprintf("\nSet %s for it in %s.", strings.Join(added, ", "), c)
		}
		if assignment(approvalKey, `["']approve["']`).MatchString(completed) {
			said += fmt.Sprintf("\nCodex will not ask before a browser action. If it should, take %s out of %s.", approvalKey, c)
		} else {
			said += "\nCodex will ask before a browser action. If it should not, run `opencode-browser install codex --no-approvals`."
		}
		if assignment("enabled", "false").MatchString(lines) {
			said += fmt.Sprintf("\nIt is turned off in %s.", c)
		}
		return completed
	})
	return said, err
}

// completeCodex adds what an entry lacks. Without that, Codex ends a call at 300 s, and keeps our variables
// and the display from the adapter.
func completeCodex(lines, end string, options Options) (completed string, added []string) {
	set := func(key, value string) {
		if !assignment(key, "").MatchString(lines) {
			added, completed = append(added, key), completed+key+" = "+value+end
		}
	}
	if options.NoApprovals {
		lines = assignment(approvalKey, tomlString).ReplaceAllString(lines, `${1}"approve"`)
		set(approvalKey, `"approve"`)
	}
	set("tool_timeout_sec", "600")

	missing := slices.Concat(config.Desktop, config.Network)
	for _, s := range config.Settings {
		missing = append(missing, config.Prefix+s.Name)
	}
	list := assignment("env_vars", `\[`).FindStringIndex(lines)
	if list == nil {
		set("env_vars", text.Marshal(missing))
		return completed + lines, added
	}
	theirs, _, _ := strings.Cut(strings.ReplaceAll(lines[list[1]:], "'", `"`), "]")
	if missing = slices.DeleteFunc(missing, func(name string) bool { return strings.Contains(theirs, `"`+name+`"`) }); len(missing) == 0 {
		return completed + lines, added
	}
	return completed + lines[:list[1]] + strings.Trim(text.Marshal(missing), "[]") + ", " + lines[list[1]:], append(added, "more env_vars")
}
