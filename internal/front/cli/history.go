package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/atomicfile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/command"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/journal"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/report"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
)

// maxRow bounds one line of a step at a terminal.
const maxRow = 4000

func historyCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "history [SESSION]",
		Short:   "List the sessions, ended ones too, or show what one did",
		Example: "  opencode-browser history\n  opencode-browser history ses_4f2a --json",
		Args:    cobra.MaximumNArgs(1),

		ValidArgsFunction: completeHistory,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return listSessions(cmd.Context(), asJSON)
			}
			past, err := pastOf(cmd.Context(), args[0])
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(map[string]any{"session": past.Summary, "steps": past.Steps})
			}
			printSteps(past)
			return nil
		},
	}
	return jsonFlag(cmd, &asJSON)
}

// eachRecord gives f those of a session, or for "" of all: the ones on disk, and the ones that only a running broker has.
func eachRecord(ctx context.Context, session string, f func(journal.Record)) (*journal.Journal, error) {
	cfg, err := locate()
	if err != nil {
		return nil, err
	}
	var unsaved []journal.Record
	if response, _, err := ask(ctx, ipc.Request{Op: ipc.OpUnsaved, Session: session}); err == nil { // else the disk must do
		_ = json.Unmarshal([]byte(response.Text), &unsaved) // there may be no broker
	}
	j := journal.Open(cfg.Paths.Journal())
	for r := range j.Reader(session).Next() {
		f(r)
	}
	for _, r := range unsaved {
		f(r)
	}
	return j, nil
}

func summaries(ctx context.Context) ([]journal.Summary, error) {
	index := journal.Index{}
	_, err := eachRecord(ctx, "", index.Add)
	return index.Latest(), err
}

func pastOf(ctx context.Context, session string) (past report.Session, err error) {
	if err := ipc.CheckSession(session); err != nil {
		return past, err
	}
	j, err := eachRecord(ctx, session, func(r journal.Record) {
		past.Summary.Add(r)
		past.Steps = append(past.Steps, r)
	})
	if past.Steps = journal.Steps(past.Steps); err == nil && len(past.Steps) == 0 {
		return past, fault.New(fault.InvalidArguments, "the journal has nothing of a session %s", text.Quote(session, 80)).
			Advise("`opencode-browser history` lists those that it has.")
	}
	past.Picture = j.Picture
	return past, err
}

func listSessions(ctx context.Context, asJSON bool) error {
	all, err := summaries(ctx)
	switch {
	case err != nil:
		return err
	case asJSON:
		return printJSON(map[string]any{"sessions": all})
	case len(all) == 0:
		return printed("No session has been recorded.", nil)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "SESSION\tLAST USED\tSTEPS\tWRITES\tERRORS\tNAME")
	for _, s := range all {
		name := strings.TrimPrefix(s.Name(), s.ID)
		_, _ = fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%d\t%s\n",
			text.Line(s.ID, 200), s.Last.Local().Format("2006-01-02 15:04"), s.Steps, s.Writes, s.Errors, text.Line(name, 80))
	}
	return table.Flush()
}

func printSteps(past report.Session) {
	fmt.Println(paint(bold, text.Line(past.Summary.Name(), 200)))
	var day, place string
	for _, step := range past.Steps {
		row := step.Row()
		if today := row.Time.Local().Format(time.DateOnly); today != day {
			day = today
			fmt.Println(paint(faint, day))
		}
		line := text.Line(row.Text, maxRow)
		if row.Place != place && row.Place != "" { // it is said when it changes
			place, line = row.Place, line+paint(faint, "  on "+text.Line(row.Place, maxRow))
		}
		fmt.Println(paint(faint, row.Time.Local().Format(time.TimeOnly)), line)
		for _, l := range row.Lines {
			words := text.Line(l.Text, maxRow)
			if l.Failed {
				words = paint(red, words)
			}
			fmt.Println("          ", words)
		}
	}
}

func completeHistory(cmd *cobra.Command, given []string, _ string) (ids []string, _ cobra.ShellCompDirective) {
	if len(given) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	all, _ := summaries(cmd.Context())
	for _, s := range all {
		ids = append(ids, cobra.CompletionWithDesc(text.Line(s.ID, 200), text.Line(s.Name(), 80)))
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}

func reportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "report SESSION FILE.html",
		Short: "Write what a session did as one HTML file",
		Long:  "Write a session's summary, steps and screenshots as one file that needs no network. Look at it before you share it.",
		Args:  cobra.ExactArgs(2),

		ValidArgsFunction: completeHistory,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkReportPath(args[1]); err != nil {
				return err
			}
			past, err := pastOf(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return printed("Wrote "+text.Line(args[1], 1000)+".", writeReport(args[1], past))
		},
	}
}

// checkReportPath keeps a slip from replacing a file of another kind, such as a flow.
func checkReportPath(path string) error {
	if !slices.Contains([]string{".html", ".htm"}, strings.ToLower(filepath.Ext(path))) {
		return command.Misuse(errors.New("a report's file must end in .html, and " + text.Quote(path, 200) + " does not"))
	}
	return nil
}

func writeReport(path string, sessions ...report.Session) error {
	var page bytes.Buffer
	if err := report.Write(&page, sessions); err != nil {
		return err
	}
	return atomicfile.Replace(path, &page)
}
