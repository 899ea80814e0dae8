package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/atomicfile"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/command"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/flow"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/report"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/identity"
)

const (
	// maxReplays is how many flows run at once.
	maxReplays = 4
	// popupTimeout is how long a step waits for a tab that an earlier one is to open.
	popupTimeout = 5 * time.Second
	// lastLookTimeout bounds the screenshot of a page that has failed, and may be stuck.
	lastLookTimeout = 10 * time.Second
)

// outcome is how one file went. `run --json` prints it, so its fields are public.
type outcome struct {
	File    string  `json:"file"`
	OK      bool    `json:"ok"`
	Steps   int     `json:"steps"`
	Seconds float64 `json:"seconds"`
	// Skipped says that the run was interrupted before its turn.
	Skipped bool `json:"skipped,omitzero"`
	// Step is the one that failed, from 1, and Line is where that is. They are 0 if the file could not be run.
	Step       int          `json:"step,omitzero"`
	Line       int          `json:"line,omitzero"`
	Action     string       `json:"action,omitempty"`
	Error      *fault.Error `json:"error,omitempty"`
	Screenshot string       `json:"screenshot,omitempty"`
	// seen is what else the failing step's reply said.
	written, seen string
	// past is set if a report is wanted.
	past report.Session
}

func (o outcome) String() string {
	if o.Skipped {
		return paint(yellow, "skipped") + " " + text.Line(o.File, 300)
	}
	if o.OK {
		return fmt.Sprintf("%s %s (%d steps, %.1f s)", paint(green, "ok    "), text.Line(o.File, 300), o.Steps, o.Seconds)
	}
	return paint(red, "failed") + " " + strings.ReplaceAll(o.failure(), "\n", "\n       ")
}

func (o outcome) failure() string {
	words := text.Line(o.File, 300)
	if o.Step > 0 {
		words = fmt.Sprintf("%s:%d: step %d of %d: %s %s", words, o.Line, o.Step, o.Steps, o.Action, text.Line(o.written, 300))
	}
	words = strings.TrimSpace(words + "\n" + text.Lines(o.Error.Error()+"\n"+o.seen))
	if o.Screenshot != "" {
		words += "\nScreenshot: " + text.Line(o.Screenshot, 300)
	}
	return words
}

type replayer struct {
	cfg   *config.Config
	base  string
	quiet bool
	// A flow has a cookie jar of its own, which starts empty or as identity has it, unless it uses the shared one.
	identity string
	shared   bool
	// html is where the report goes, or "".
	html string
}

func runCommand() *cobra.Command {
	var r replayer
	var junit string
	cmd := &cobra.Command{
		Use:   "run FILE...",
		Short: "Replay flows, with no model",
		Long: "Replay flows that export_flow has saved, or that you have written. Four run at once.\n" +
			"Each starts signed out, in a cookie jar of its own.",
		Example: "  opencode-browser run flows/*.json --base-url http://localhost:4173 --junit report.xml",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, files []string) (err error) {
			if u, err := url.Parse(r.base); r.base != "" && (err != nil || u.Host == "" || !strings.HasPrefix(u.Scheme, "http")) {
				return command.Misuse(fmt.Errorf("--base-url must be such as http://localhost:3000, not %s", text.Quote(r.base, 100)))
			}
			if cmd.Flags().Changed("report") {
				if err := checkReportPath(r.html); err != nil {
					return err
				}
			}
			if r.cfg, err = loadConfig(); err != nil {
				return err
			}
			if cmd.Flags().Changed("identity") {
				if err := r.checkIdentity(); err != nil {
					return err
				}
			}
			return r.conclude(r.all(cmd.Context(), files), junit)
		},
	}
	cmd.Flags().StringVar(&r.base, "base-url", "", "run at this address, in place of the origin that each flow starts at")
	cmd.Flags().StringVar(&r.identity, "identity", "", "start each flow signed in, with its own copy of this identity")
	cmd.Flags().BoolVar(&r.shared, "shared", false, "use the browser's own logins, which a flow can then change, and run one flow at a time")
	cmd.Flags().StringVar(&junit, "junit", "", "write a JUnit XML report to this file")
	cmd.Flags().StringVar(&r.html, "report", "", "write the steps and screenshots to this HTML file")
	return jsonFlag(cmd, &r.quiet)
}

// checkIdentity fails once, where every flow would.
func (r replayer) checkIdentity() error {
	if r.shared {
		return command.Misuse(errors.New("give --identity for a saved sign-in, or --shared for the browser's own logins, not both"))
	}
	_, err := identity.Store(r.cfg.Identities()).Load(r.identity)
	return err
}

func (r replayer) conclude(outcomes []outcome, junit string) error {
	var passed, failed, skipped int
	for _, o := range outcomes {
		switch {
		case o.OK:
			passed++
		case o.Skipped:
			skipped++
		default:
			failed++
		}
	}
	switch {
	case r.quiet:
		_ = printJSON(map[string]any{"ok": passed == len(outcomes), "flows": outcomes})
	case skipped > 0:
		fmt.Printf("%d passed, %d failed, %d skipped\n", passed, failed, skipped)
	default:
		fmt.Printf("%d passed, %d failed\n", passed, failed)
	}
	if junit != "" {
		if err := atomicfile.Replace(junit, strings.NewReader(junitReport(outcomes))); err != nil {
			return err
		}
	}
	if r.html != "" {
		if err := writeReport(r.html, sessionsOf(outcomes)...); err != nil {
			return err
		}
	}
	if passed < len(outcomes) {
		return command.ErrReported
	}
	return nil
}

// sessionsOf returns the flows' parts of a report.
func sessionsOf(outcomes []outcome) (sessions []report.Session) {
	for _, o := range outcomes {
		s := o.past
		s.Summary.Title, s.Summary.Client = filepath.Base(o.File), ""
		switch {
		case o.OK:
			s.Verdict = "passed"
		case o.Skipped:
			s.Verdict = "skipped"
		case o.Step > 0: // whose error is among its steps, masked
			s.Verdict, s.Reason = "failed", fmt.Sprintf("Step %d of %d failed, at line %d.", o.Step, o.Steps, o.Line)
		default:
			s.Verdict, s.Reason = "failed", o.Error.Error()
		}
		sessions = append(sessions, s)
	}
	return sessions
}

func (r replayer) all(ctx context.Context, files []string) []outcome {
	atOnce := maxReplays
	if r.shared {
		atOnce = 1
	}
	if len(files) > atOnce { // the browser must outlast a moment with no flow
		if client, err := ipc.Connect(ctx, r.cfg, ipc.Hello{Holds: true}); err == nil {
			defer client.Close()
		}
	}
	outcomes, turns := make([]outcome, len(files)), make(chan struct{}, atOnce)
	var running sync.WaitGroup
	for i, file := range files {
		turns <- struct{}{}
		running.Go(func() {
			defer func() { <-turns }()
			outcomes[i] = r.one(ctx, file)
			if !r.quiet {
				fmt.Println(outcomes[i])
			}
		})
	}
	running.Wait()
	return outcomes
}

func (r replayer) one(ctx context.Context, file string) outcome {
	if ctx.Err() != nil {
		return outcome{File: file, Skipped: true}
	}
	o, started := outcome{File: file}, time.Now()
	o.Error = fault.From(r.replay(ctx, &o))
	o.OK, o.Seconds = o.Error == nil, time.Since(started).Round(time.Millisecond).Seconds()
	return o
}

func (r replayer) replay(ctx context.Context, o *outcome) error {
	data, err := os.ReadFile(o.File)
	if err != nil {
		return fault.New(fault.InvalidArguments, "%s", fault.Plain(err)).Advise("Give the path of a flow's .json file.")
	}
	calls, err := flow.Read(data, flow.Setting{Path: o.File, Base: r.base, LookupEnv: os.LookupEnv})
	if o.Steps = len(calls); err != nil {
		return err
	}
	path, _ := filepath.Abs(o.File)
	request := ipc.Request{
		Op: ipc.OpCall, Session: "run_" + strings.ToLower(rand.Text()[:8]), Replay: true, Client: filepath.Base(path),
		Roots: []string{r.cfg.Dir, filepath.Dir(path)}, Variables: r.cfg.SecretVariables(os.Environ()),
		Isolated: !r.shared, Identity: r.identity,
	}
	client, err := ipc.Connect(ctx, r.cfg, ipc.Hello{Holds: true, Session: request.Session})
	if err != nil {
		return err
	}
	defer client.Close()
	if r.shared { // its pages must be gone before the next flow starts
		defer func() { client.Send(ipc.Request{Op: ipc.OpRelease, Session: request.Session})(ctx) }()
	}
	if r.html != "" { // while the broker has what is on no disk
		defer func() { o.past, _ = pastOf(context.WithoutCancel(ctx), request.Session) }()
	}
	do := func(ctx context.Context, name string, args any) ipc.Response {
		request.Steps = []ipc.Step{{Action: name, Args: []byte(text.Marshal(args))}}
		return client.Send(request)(ctx)
	}
	picture := strings.TrimSuffix(path, ".json") + ".failure.png"
	for i, c := range calls {
		if !r.quiet {
			fmt.Fprintln(os.Stderr, paint(faint, fmt.Sprintf("%s %d/%d %s %s", text.Line(o.File, 100), i+1, len(calls), c.Action.Name, text.Line(c.Written, 100))))
		}
		response := do(ctx, c.Action.Name, c.Args)
		for deadline := time.Now().Add(popupTimeout); c.Args.Has("page") && isUnopened(response.Error) && time.Now().Before(deadline); {
			time.Sleep(popupTimeout / 100)
			response = do(ctx, c.Action.Name, c.Args)
		}
		if response.Error == nil {
			continue
		}
		o.Step, o.Line, o.Action, o.written, o.seen = i+1, c.Line, c.Action.Name, c.Written, response.Text
		ctx, cancel := context.WithTimeout(ctx, lastLookTimeout)
		if do(ctx, "take_screenshot", map[string]any{"filePath": picture, "page": c.Args["page"]}).Error == nil {
			o.Screenshot = picture
		}
		cancel()
		return response.Error
	}
	return nil
}

// isUnopened tells a tab that is not there from one that closed during a step, which must not run twice.
func isUnopened(err *fault.Error) bool {
	return err != nil && err.Code == fault.PageNotFound && strings.Contains(err.Message, "no tab")
}
