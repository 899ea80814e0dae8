package cli

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/guard"
)

// setting is what counts of one, as the config command shows it.
type setting struct {
	config.Value
	// Floor is the file's rule, if another source has narrowed it to the value.
	Floor *config.Value `json:"floor,omitempty"`
}

func configCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Show each setting, and where its value came from",
		Long: "Show each setting as a client started from this shell would have it. A variable wins over a plugin option, and that over the file.\n" +
			"The file's rules on hosts and files are a floor, which the others can only narrow.",
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			cfg, err := loadConfig()
			if fault.Has(err, fault.BrowserNotFound) {
				cfg, err = config.Read(config.ParseEnv(os.Environ()), ".")
			}
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(map[string]any{"file": cfg.File, "settings": settingsOf(cfg), "secrets": secretHosts(cfg)})
			}
			return printSettings(cfg)
		},
	}
	return jsonFlag(cmd, &asJSON)
}

func settingsOf(cfg *config.Config) map[string]setting {
	found := map[string]string{"EXECUTABLE": cfg.Browser.Executable, "PROFILE": cfg.Browser.Profile}
	rules := map[string]any{
		"ALLOWED_HOSTS": guard.Guard{Limits: cfg.Limits}.Allowed(), "BLOCKED_HOSTS": append([]string{}, cfg.Limits.BlockedHosts...),
		"FILE_ROOTS": append([]string{}, cfg.Limits.FileRoots...), "FILE_ACCESS": cfg.Limits.FileAccess.String(),
	}
	settings := map[string]setting{}
	for _, s := range config.Settings {
		values := append([]config.Value{{Source: config.FromDefault}}, cfg.Values[s.Name]...)
		shown := setting{Value: values[len(values)-1]}
		if found[s.Name] != "" {
			shown.Value.Value = found[s.Name]
		}
		if i := slices.IndexFunc(values, func(v config.Value) bool { return v.Source == config.FromFile }); s.Rule && i >= 0 && shown.Source != config.FromFile {
			shown.Floor, shown.Value.Value = &values[i], rules[s.Name]
		}
		settings[s.Key()] = shown
	}
	return settings
}

// secretHosts leaves out their sources, since a command may hold a token.
func secretHosts(cfg *config.Config) map[string][]string {
	hosts := map[string][]string{}
	for name, s := range cfg.Secrets {
		hosts[name] = s.Hosts
	}
	return hosts
}

func printSettings(cfg *config.Config) error {
	if _, err := os.Stat(cfg.File); err != nil {
		fmt.Printf("There is no %s.\n\n", text.Line(cfg.File, 1000))
	}
	table, settings := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0), settingsOf(cfg)
	for _, s := range config.Settings {
		shown := settings[s.Key()]
		value, from := text.Marshal(shown.Value.Value), cmp.Or(shown.Place, string(shown.Source))
		if shown.Value.Value == nil {
			value = strings.ReplaceAll(cmp.Or(s.Otherwise, "none"), "`", "")
		}
		if shown.Floor != nil {
			from += fmt.Sprintf(", together with %s from %s", text.Marshal(shown.Floor.Value), shown.Floor.Place)
		}
		_, _ = fmt.Fprintf(table, "%s\t%s  %s\n", s.Key(), value, paint(faint, text.Line(from, 1000)))
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Secrets)) {
		_, _ = fmt.Fprintf(table, "secrets\t%s, for %s\n", name, strings.Join(cfg.Secrets[name].Hosts, ", "))
	}
	for _, line := range cfg.Env.Misspelt() {
		_, _ = fmt.Fprintln(table, line)
	}
	return table.Flush()
}
