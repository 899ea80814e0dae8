package devtools

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/action"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/chrome/worker"
)

// maxReason bounds the reason for a failure, which a page can choose.
const maxReason = 1000

// outcome translates a result of the worker.
type outcome struct {
	worker.Result
	// These are its name and ours for the element that it was lent, if there was one.
	theirUID, ourUID string
}

// The worker has no error codes, so its wording is matched.
var (
	otherPageTrace = regexp.MustCompile(`^the active performance trace is running`)
	timedOut       = regexp.MustCompile(`^(?:Timed out after|[A-Za-z]+\.[A-Za-z]+ timed out)`)
	// After its message it repeats what our news has.
	reminders = regexp.MustCompile(`^(?:\n?(?:Emulating |Default navigation timeout |Page navigated to )[^\n]*)*`)
	workerUID = regexp.MustCompile(`\b(uid(?:=| |: "| "))([0-9]+_[0-9]+)`)
)

func (o outcome) message() string {
	message, _ := o.Data["message"].(string)
	return message
}

// report returns the worker's text, in our terms.
func (o outcome) report() reply.Report {
	rest := reminders.ReplaceAllString(strings.TrimPrefix(o.Text, o.message()), "")
	return reply.Report(o.withOurUIDs(strings.TrimSpace(o.message() + rest)))
}

func (o outcome) withOurUIDs(s string) string {
	if o.ourUID == "" { // whatever looks like one is the page's own data
		return s
	}
	return workerUID.ReplaceAllStringFunc(s, func(match string) string {
		if parts := workerUID.FindStringSubmatch(match); parts[2] == o.theirUID {
			return parts[1] + o.ourUID
		}
		return workerUID.ReplaceAllString(match, "${1}?")
	})
}

// reason returns why the worker failed, which it does not always flag, or "".
func (o outcome) reason() string {
	if o.IsError {
		reason, _ := o.Data["errorMessage"].(string)
		return cmp.Or(reason, o.Text)
	}
	if reason, ok := strings.CutPrefix(o.message(), "Error: "); ok {
		return reason
	}
	if strings.HasPrefix(o.message(), "No recorded traces") {
		return o.message()
	}
	reason, _ := o.Data["error"].(string)
	return reason
}

// failure returns the coded error for what the worker reported, or nil.
func (o outcome) failure(a *action.Action) error {
	switch reason := text.Line(o.withOurUIDs(o.reason()), maxReason); {
	case reason == "":
		return nil
	case !o.IsError && otherPageTrace.MatchString(reason):
		return fault.New(fault.ActionFailed, "the trace is being recorded in another of your tabs").Advise("Pass that tab as page.")
	case o.Data == nil && strings.HasPrefix(reason, "Input validation error"):
		_, problem, _ := strings.Cut(strings.TrimPrefix(reason, "Input validation error: "), ": ")
		return a.Misuse(text.Cut(problem, 300))
	case timedOut.MatchString(reason):
		return fault.New(fault.Timeout, "%s", reason).Advise("Try again when the page is less busy.")
	default:
		return fault.New(fault.ActionFailed, "%s", reason).Advise("Check the page and the arguments, then try again.")
	}
}
