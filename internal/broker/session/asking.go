package session

import (
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/broker/reply"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/formats/journal"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
)

// question is a request_user. One that runs out of time during a take-over stays, until the session does something else.
type question struct {
	ipc.UserRequest
	// answer holds whether it was done, until a call has heard that.
	answer   chan bool
	answered bool
}

// Request returns what the session is waiting for the person to do, or nil.
func (v *Supervision) Request() *ipc.UserRequest {
	v.session.mu.Lock()
	defer v.session.mu.Unlock()
	return v.request()
}

func (v *Supervision) request() *ipc.UserRequest {
	if v.asking == nil || v.asking.answered {
		return nil
	}
	return new(v.asking.UserRequest)
}

// Answer answers the session's request, if that has this ID or the ID is empty. It returns the request, or nil.
func (v *Supervision) Answer(id string, done bool) *ipc.UserRequest {
	request := v.answer(id, done)
	if request != nil {
		act := map[bool]string{true: journal.Did, false: journal.Declined}[done]
		v.session.Journal.Add(journal.Record{By: journal.Person, Action: act, Detail: "“" + request.Message + "”"})
	}
	return request
}

func (v *Supervision) answer(id string, done bool) *ipc.UserRequest {
	v.session.mu.Lock()
	defer v.session.mu.Unlock()
	request := v.request()
	if request == nil || id != "" && id != request.ID {
		return nil
	}
	v.asking.answered = true
	v.asking.answer <- done
	return request
}

// dropQuestion ends one for which no call waits. The next reply has its answer, if that came late. It needs mu.
func (v *Supervision) dropQuestion() (declined bool) {
	if q := v.asking; q != nil && len(q.answer) > 0 {
		outcome := "done"
		if declined = !<-q.answer; declined {
			outcome = "declined"
		}
		v.session.tabs.Note(reply.Note(fmt.Sprintf("The person has since answered your request %s: %s.", text.Quote(q.Message, 80), outcome)))
	}
	v.asking = nil
	return declined
}

// Ask implements [handler.Person].
func (v *Supervision) Ask(page reply.Handle, message string) (answer <-chan bool, withdraw func(unanswered bool) (kept bool)) {
	v.session.mu.Lock()
	defer v.session.mu.Unlock()
	if v.asking == nil || v.asking.Message != message {
		v.dropQuestion()
		request := ipc.UserRequest{ID: strings.ToLower(rand.Text()[:6]), Message: message, Since: time.Now()}
		v.asking = &question{UserRequest: request, answer: make(chan bool, 1)}
	}
	v.asking.Page, v.invited = page.String(), true
	return v.asking.answer, func(unanswered bool) bool {
		v.session.mu.Lock()
		defer v.session.mu.Unlock()
		if unanswered && v.takeOvers > 0 {
			return true
		}
		v.dropQuestion()
		return false
	}
}
