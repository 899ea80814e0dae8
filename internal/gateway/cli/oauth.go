package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/command"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/remote"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/settings"
)

func oauthCommand() *cobra.Command {
	var given settings.OAuth
	set := &cobra.Command{
		Use:     "set",
		Short:   "Check an issuer's keys and write its settings, in place of any before",
		Example: "  opencode-gateway oauth set --issuer https://id.example.com --jwks-url https://id.example.com/keys --resource https://gateway.example.com/mcp",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if given.Issuer == "" || given.JWKSURL == "" || given.Resource == "" {
				return command.Misuse(errors.New("give all of --issuer, --jwks-url and --resource"))
			}
			return setOAuth(cmd.Context(), given, "on")
		},
	}
	flags := set.Flags()
	flags.StringVar(&given.Issuer, "issuer", "", "who signs the tokens")
	flags.StringVar(&given.JWKSURL, "jwks-url", "", "where its keys are")
	flags.StringVar(&given.Resource, "resource", "", "the public URL of /mcp")
	flags.StringVar(&given.Audience, "audience", "", "what a token must be for, if that is not the resource")
	flags.StringSliceVar(&given.Scopes, "scopes", nil, "what a token must have (default opencode-gateway)")
	flags.StringSliceVar(&given.Algorithms, "algorithms", nil, "of RS256, PS256, ES256 and EdDSA (default RS256)")
	return group("oauth", "Let serve accept an issuer's tokens beside keys", set, &cobra.Command{
		Use:   "off",
		Short: "Take those settings out",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return setOAuth(cmd.Context(), settings.OAuth{}, "off") },
	})
}

// setOAuth does not load the file, so that it can mend these settings.
func setOAuth(ctx context.Context, given settings.OAuth, state string) error {
	s, err := settings.Defaults()
	if err != nil {
		return err
	}
	if err := s.SetOAuth(given, func(o settings.OAuth) error { return remote.CheckIssuer(ctx, o) }); err != nil {
		return fmt.Errorf("%s is unchanged: %w", s.File, err)
	}
	fmt.Printf("OAuth is %s in %s, from when serve next starts.\n", state, s.File)
	_, err = settings.Load()
	return err
}
