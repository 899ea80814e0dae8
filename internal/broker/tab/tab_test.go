package tab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp/cdptest"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/emulate"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/snapshot"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/ownership"
)

type object = map[string]any

// stage is a session with one selected tab.
type stage struct {
	*testing.T
	*Set
	browser *cdptest.Browser
	first   *Tab
}

func onStage(t *testing.T, test func(s stage)) {
	synctest.Test(t, func(t *testing.T) {
		s := stage{T: t, Set: NewSet("a", Stored{})}
		s.browser = cdptest.New(t, Follow(func(ownership.Session) *Common { return &s.Common }))
		s.Attach(s.browser.Browser)
		var err error
		if s.first, err = s.Open(t.Context(), s.browser.Browser, cdp.Placement{}); err != nil {
			t.Fatal(err)
		}
		s.Select(s.first)
		test(s)
	})
}

// catchUp lets the set see all that the browser has done.
func (s stage) catchUp() {
	synctest.Wait()
	s.Attach(s.browser.Browser)
}

func (s stage) hears(want string) {
	s.Helper()
	synctest.Wait()
	if got := fmt.Sprint(s.News.Tell(s.Context())); got != "["+want+"]" {
		s.Errorf("heard %s, want [%s]", got, want)
	}
}

func (s stage) alert(t *Tab) {
	s.browser.Emit(t.Target, "Page.javascriptDialogOpening", object{"type": "alert", "message": "Hi"})
	synctest.Wait()
}

func untilInterrupted(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestADroppedLoadIsTriedOnceMoreAndIsNeverASuccess(t *testing.T) {
	for drops, arrives := range map[int]bool{1: true, 2: false} {
		onStage(t, func(s stage) {
			s.browser.DropLoads(drops)
			_, err := s.first.Navigate(s.Context(), page.Navigation{URL: "http://a/", Timeout: time.Minute})
			if url := s.first.State().URL; (err == nil) != arrives || (url == "http://a/") != arrives {
				s.Errorf("after %d drops it is at %s, with error %v", drops, url, err)
			}
		})
	}
}

func TestNewsIsToldOnce(t *testing.T) {
	onStage(t, func(s stage) {
		s.browser.Popup(s.first.Target, "http://a/")
		s.browser.Shut(s.browser.Popup(s.first.Target, "http://b/"))
		s.alert(s.first)
		s.hears(`t1 opened popup t3, which closed again: http://b/ t1 has a dialog open: alert "Hi". Answer it with handle_dialog. t1 opened popup t2: http://a/`)
		s.hears("")
	})
}

func TestAWriteNeverGoesToATabThatWasSelectedUnheard(t *testing.T) {
	onStage(t, func(s stage) {
		id := s.browser.Popup(s.first.Target, "http://a/")
		s.hears("t1 opened popup t2: http://a/")
		popup, _ := s.Pick("t2", true)
		s.Select(popup)
		s.browser.Shut(id)
		s.catchUp()
		if _, err := s.Pick("", true); !fault.Has(err, fault.PageNotFound) {
			s.Errorf("a write got %v", err)
		}
		if picked, err := s.Pick("", false); picked != s.first {
			s.Errorf("a read got %v", err)
		}
		s.hears("t2 closed. t1 is now selected.")
		if picked, err := s.Pick("", true); picked != s.first {
			s.Errorf("a write got %v, after the news", err)
		}
	})
}

func TestWorkEndsAtWhatItCannotOutlast(t *testing.T) {
	for want, happen := range map[error]func(stage){
		ErrHeldUp:     func(s stage) { s.alert(s.first) },
		ErrClosed:     func(s stage) { s.browser.Shut(s.first.Target) },
		ErrCrashed:    func(s stage) { s.browser.Emit("root", "Target.targetCrashed", object{"targetId": s.first.Target}) },
		ErrFrozen:     func(s stage) { s.browser.Freeze(s.first.Target) },
		cdp.ErrClosed: func(s stage) { s.browser.Close() },
	} {
		onStage(t, func(s stage) {
			err := s.first.Do(s.Context(), Options{Prompt: true}, func(ctx context.Context) error {
				happen(s)
				return untilInterrupted(ctx)
			})
			if !errors.Is(err, want) {
				s.Errorf("got %v, want %v", err, want)
			}
		})
	}
}

func TestADialogInAPopupBlocksItsFamilyAlone(t *testing.T) {
	onStage(t, func(s stage) {
		stranger, _ := s.Open(s.Context(), s.browser.Browser, cdp.Placement{})
		s.browser.Popup(s.first.Target, "http://a/")
		s.catchUp()
		popup, _ := s.Pick("t3", false)
		s.alert(popup)
		nothing := func(context.Context) error { return nil }
		if own, other := s.first.Do(s.Context(), Options{}, nothing), stranger.Do(s.Context(), Options{}, nothing); !errors.Is(own, ErrBlocked) || other != nil {
			s.Errorf("the opener got %v, and another tab %v", own, other)
		}
	})
}

func TestWorkIsStuckOnASilentPageSoonerThanOnALiveOne(t *testing.T) {
	for want, freeze := range map[time.Duration]bool{stuckIfSilent: true, stuckIfRunning: false} {
		onStage(t, func(s stage) {
			if freeze {
				s.browser.Freeze(s.first.Target)
			}
			go func() { _ = s.first.Do(s.Context(), Options{}, untilInterrupted) }()
			time.Sleep(want - time.Millisecond)
			early := s.Stuck(s.Context())
			time.Sleep(2 * time.Millisecond)
			if late := s.Stuck(s.Context()); early || !late {
				s.Errorf("around %v, stuck is %v and then %v", want, early, late)
			}
		})
	}
}

func TestANewFrameIsSetUpBeforeItRuns(t *testing.T) {
	onStage(t, func(s stage) {
		if err := s.first.Emulator.Set(s.Context(), emulate.Settings{Timezone: "Asia/Tokyo"}); err != nil {
			s.Fatal(err)
		}
		s.browser.Emit(s.first.Target, "Target.attachedToTarget", object{"sessionId": "F", "targetInfo": object{"targetId": "F", "type": "iframe"}})
		synctest.Wait()
		at := func(command string) int {
			return slices.IndexFunc(s.browser.Sent(), func(sent string) bool { return strings.HasPrefix(sent, "F "+command) })
		}
		for _, command := range []string{"Network.enable", "Runtime.enable", "Emulation.setTimezoneOverride"} {
			if at(command) < 0 || at(command) > at("Runtime.runIfWaitingForDebugger") {
				s.Errorf("%s is not among the first of:\n%s", command, strings.Join(s.browser.Sent(), "\n"))
			}
		}
	})
}

func TestAUIDIsOneElementsForEver(t *testing.T) {
	onStage(t, func(s stage) {
		other, _ := s.Open(s.Context(), s.browser.Browser, cdp.Placement{})
		button := snapshot.New(snapshot.Ref{Document: 1, Node: 7}, "button", "Go")
		got := []string{s.first.Tree.Style().UID(button), other.Tree.Style().UID(button), s.first.Tree.Style().UID(button)}
		s.first.Tree.sawDocument(2)
		if got = append(got, s.first.Tree.Style().UID(button)); fmt.Sprint(got) != "[e1 e2 e1 e3]" {
			s.Errorf("got %v", got)
		}
		if _, err := s.first.Tree.Element("e2"); !strings.Contains(fmt.Sprint(err), "not in this tab but in t2") {
			s.Errorf("got %v", err)
		}
	})
}
