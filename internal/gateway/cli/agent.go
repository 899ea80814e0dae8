package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/profile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/gateway/settings"
)

func agentCommand() *cobra.Command {
	create := &cobra.Command{Use: "new NAME", Short: "Write an agent's file for you to edit, and print its path"}
	create.Args = cobra.MatchAll(cobra.ExactArgs(1), func(_ *cobra.Command, args []string) error { return profile.CheckName(args[0]) })
	project := create.Flags().Bool("project", false, "put it in the present directory's "+profile.ProjectDir+", not among your own")
	create.RunE = withSettings(func(_ context.Context, s *settings.Settings, args []string) error {
		dir := s.AgentsDir()
		if *project {
			dir = profile.ProjectDir
		}
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		path := filepath.Join(dir, args[0]+".md")
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("%s is there already; edit it", path)
		} else if err != nil {
			return err
		}
		_, err = file.WriteString(profile.Template)
		if err = errors.Join(err, file.Close()); err == nil {
			fmt.Println(path)
		}
		return err
	})
	return group("agent", "Make agents of your own", create)
}
