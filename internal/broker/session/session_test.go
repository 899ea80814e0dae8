package session

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp/cdptest"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/devtools"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/tab"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/journal"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/config"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/guard"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/policy/secret"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/persistence"
)

// stage is a session, and its host.
type stage struct {
	*testing.T
	session *Session
	browser *cdptest.Browser
	client  *config.Config
	journal *journal.Journal
	mask    secret.Masker
}

func (s *stage) Browser(context.Context, *config.Config) (*cdp.Browser, error) {
	return s.browser.Browser, nil
}
func (s *stage) Headless() bool            { return true }
func (s *stage) Guard() guard.Guard        { return guard.Guard{} }
func (s *stage) Mask() secret.Masker       { return s.mask }
func (s *stage) Unmasked() []string        { return nil }
func (s *stage) Watched() bool             { return false }
func (s *stage) Journal() *journal.Journal { return s.journal }

func (s *stage) Worker(context.Context, *config.Config) (devtools.Worker, error) {
	s.Error("a worker was asked for")
	return nil, context.Canceled
}

func onStage(t *testing.T, test func(s *stage)) {
	home := t.TempDir()
	client, err := config.Load(config.Env{"HOME": home, config.Prefix + "EXECUTABLE": "/bin/sh"}, home)
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		s := &stage{T: t, client: client, journal: journal.Open(t.TempDir()), mask: secret.NewMasker()}
		s.browser = cdptest.New(t, tab.Follow(func(ownership.Session) *tab.Common { return s.session.Common() }))
		s.session = New("a", s, client.Limits, home, persistence.Session{})
		test(s)
	})
}

// start submits a call, each of whose steps is an action's name and then its arguments.
func (s *stage) start(steps ...string) <-chan string {
	s.Helper()
	request := Request{Caller: Caller{Client: s.client}, Notice: func() string { return "" }}
	for _, step := range steps {
		name, arguments, _ := strings.Cut(step, " ")
		a, args, err := action.Parse(name, []byte(arguments))
		if err != nil {
			s.Fatal(err)
		}
		request.Steps = append(request.Steps, Step{Action: a, Args: args})
	}
	run, replies := s.session.Submit(request), make(chan string, 1)
	go func() {
		response := run(s.Context())
		if response.Error != nil {
			response.Text = response.Error.Error() + "\n" + response.Text
		}
		replies <- response.Text
	}()
	return replies
}

func (s *stage) expect(replies <-chan string, wanted ...string) {
	s.Helper()
	got := <-replies
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			s.Errorf("want %q in:\n%s", want, got)
		}
	}
}

const open = `navigate_page {"url":"http://a.test/"}`

func TestCallsRunInTheOrderSubmitted(t *testing.T) {
	onStage(t, func(s *stage) {
		var replies []<-chan string
		for i := range 5 {
			replies = append(replies, s.start(fmt.Sprintf(`new_page {"url":"http://a.test/%d"}`, i+1)))
		}
		for i, reply := range replies {
			s.expect(reply, fmt.Sprintf("t%d http://a.test/%[1]d", i+1))
		}
	})
}

func TestNoStepRunsIfOneIsRefused(t *testing.T) {
	for step, code := range map[string]fault.Code{
		`navigate_page {"url":"chrome://settings"}`: fault.URLDenied,
		`press_key {"key":"Escpe"}`:                 fault.InvalidArguments,
		`emulate {"viewport":"wide"}`:               fault.InvalidArguments,
	} {
		onStage(t, func(s *stage) {
			s.expect(s.start(open, step), string(code)+": step 2 of 2, so none ran")
			s.expect(s.start("list_pages"), "You have no tabs")
		})
	}
}

func TestTheJournalHasEachStepsHostAndOutcome(t *testing.T) {
	onStage(t, func(s *stage) {
		s.expect(s.start(open, "list_console_messages", `select_page {"page":"t9"}`, "list_pages"), "step 3 of 4 (select_page) failed", "1. t1 ", "2. <page>")
		var got []string
		for _, entry := range journal.Steps(slices.Collect(s.journal.Reader("a").Next())) {
			got = append(got, entry.Action+" "+entry.Host()+" "+entry.Outcome)
		}
		if want := "[navigate_page a.test ok list_console_messages a.test ok select_page  PAGE_NOT_FOUND]"; fmt.Sprint(got) != want {
			s.Errorf("got %v", got)
		}
	})
}

func TestClosePageOvertakesASnapshotOfASilentPageInTwoSeconds(t *testing.T) {
	onStage(t, func(s *stage) {
		s.expect(s.start(open))
		s.browser.Freeze("P1")
		started, snapshot := time.Now(), s.start("take_snapshot")
		s.expect(s.start("close_page"), "Closed t1.")
		s.expect(snapshot, "PAGE_NOT_FOUND")
		if took := time.Since(started); took != 2*time.Second {
			s.Errorf("it took %v of the test's own clock", took)
		}
	})
}

func TestAPauseHoldsACallForAWhile(t *testing.T) {
	onStage(t, func(s *stage) {
		s.session.Supervision.Pause(true)
		s.expect(s.start(open), "BUSY", "nothing was done")
		held := s.start(open)
		time.Sleep(pauseTimeout / 2)
		s.session.Supervision.Pause(false)
		s.expect(held, "t1 ")
	})
}

func TestAnIdleSessionEndsAndIsToldWhy(t *testing.T) {
	onStage(t, func(s *stage) {
		s.expect(s.start(open))
		time.Sleep(s.client.Limits.Idle - time.Second)
		if s.session.Expire() != nil {
			s.Fatal("it ended early")
		}
		time.Sleep(time.Second)
		if err := s.session.Expire()(); err != nil || !s.session.Empty() {
			s.Fatalf("it did not end: %v", err)
		}
		s.expect(s.start("list_pages"), "IDLE_MINUTES", "your tabs are gone: t1")
	})
}

func TestASessionKeepsNothingOfABrowserThatHasGone(t *testing.T) {
	var kept *Session
	var gone weak.Pointer[cdp.Browser]
	onStage(t, func(s *stage) {
		s.expect(s.start(open), "t1")
		page := s.browser.Tabs("a")[0].Target
		s.browser.Emit(page, "Runtime.bindingCalled", map[string]any{"name": "_" + page, "payload": `{"kind":"here"}`}) // as its shield does
		synctest.Wait()
		s.browser.Close()
		s.session.Detach()
		time.Sleep(time.Hour) // for its timers
		kept, gone = s.session, weak.Make(s.browser.Browser)
		s.T, s.browser = nil, nil
	})
	if runtime.GC(); gone.Value() != nil {
		t.Error("it is still in memory")
	}
	runtime.KeepAlive(kept)
}

func TestAReleaseEndsEarlierCallsAndNotLaterOnes(t *testing.T) {
	onStage(t, func(s *stage) {
		s.expect(s.start(open))
		asking := s.start(`request_user {"message":"Sign in"}`)
		synctest.Wait()
		finish := s.session.Release()
		later := s.start(open)
		if err := finish(); err != nil {
			s.Fatal(err)
		}
		s.expect(asking, "CANCELLED: the session was released")
		s.expect(later, "t2 ")
	})
}

func TestARequestOutlastsItsCallOnlyInATakeOver(t *testing.T) {
	const ask = `request_user {"message":"Sign in"}`
	onStage(t, func(s *stage) {
		s.expect(s.start(open))
		s.expect(s.start(ask), "TIMEOUT", "did not answer")
		if s.session.Supervision.Request() != nil {
			s.Fatal("it stayed")
		}

		handBack := s.session.Supervision.TakeOver()
		s.expect(s.start(ask), "TIMEOUT", "still at work")
		first := s.session.Supervision.Request().ID
		s.expect(s.start(open), "BUSY", "taken over", "request_user")
		again := s.start(ask)
		synctest.Wait()
		if s.session.Supervision.Answer("other", true) != nil || s.session.Supervision.Answer(first, true) == nil || s.session.Supervision.Answer(first, false) != nil {
			s.Error("it was not answered once, by its ID")
		}
		s.expect(again, "it is done")

		// A late answer is never taken for that of another request.
		s.expect(s.start(ask), "still at work")
		s.session.Supervision.Answer("", true)
		handBack()
		s.expect(s.start(`request_user {"message":"Pay"}`), "TIMEOUT", `since answered your request "Sign in": done`)
	})
}
