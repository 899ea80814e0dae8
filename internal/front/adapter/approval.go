package adapter

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/routine"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/ipc"
)

const (
	approvalInput = "approval"
	// maxAsked is how much of a body the client's question has.
	maxAsked = 1500
	// returnTimeout gives up on a client that was handed a question and has not come back.
	returnTimeout = 15 * time.Minute
)

// elicits reports whether a client can put a form to the person. The model never sees that, nor answers it.
func elicits(request *mcp.CallToolRequest) bool {
	c := request.ClientCapabilities()
	return c != nil && c.Elicitation != nil && (c.Elicitation.Form != nil || c.Elicitation.URL == nil)
}

// flight is a call during which the person may be asked about writes. With the stateless protocol it spans
// several requests, since a question is then asked in a result.
type flight struct {
	broker  *ipc.Client
	session string
	// ended is done once there is a response.
	ended    context.Context
	response ipc.Response
	cancel   context.CancelFunc
	asked    []ipc.HeldWrite
}

// flights has those that wait for their clients to come back, by the state that each was given.
type flights struct{ sync.Map }

func (a *adapter) takeOff(broker *ipc.Client, session string, wait func(context.Context) ipc.Response) *flight {
	life, cancel := context.WithCancel(a.open)
	ended, end := context.WithCancel(context.Background())
	f := &flight{broker: broker, session: session, ended: ended, cancel: cancel}
	go func() { // it ends with the call, or with the client
		defer end()
		defer cancel()
		f.response = wait(life)
	}()
	return f
}

// follow asks about each write that the call waits for, and returns the call's result or else the next question.
func (a *adapter) follow(ctx context.Context, request *mcp.CallToolRequest, f *flight) *mcp.CallToolResult {
	defer context.AfterFunc(ctx, f.cancel)()
	for held := f.next(); held != nil; held = f.next() {
		f.asked = append(f.asked, *held)
		if request.ProtocolVersion() >= statelessProtocol {
			state := rand.Text()
			a.flights.Store(state, f)
			time.AfterFunc(returnTimeout, func() { a.flights.Delete(state) })
			return &mcp.CallToolResult{RequestState: state, InputRequests: mcp.InputRequestMap{approvalInput: question(*held)}}
		}
		answer, _ := request.Session.Elicit(f.ended, question(*held)) // the dashboard can still answer
		f.decide(ctx, answer)
	}
	<-f.ended.Done()
	return result(f.response)
}

// resume is for a request that brings the answer to a question.
func (a *adapter) resume(ctx context.Context, request *mcp.CallToolRequest) *mcp.CallToolResult {
	waiting, ok := a.flights.LoadAndDelete(request.Params.RequestState)
	if !ok {
		return failure(fault.New(fault.Cancelled, "the call that this answers has ended").Advise("It may have taken effect: look at the page before you repeat it."))
	}
	f := waiting.(*flight)
	answer, _ := request.Params.InputResponses[approvalInput].(*mcp.ElicitResult)
	f.decide(ctx, answer)
	return a.follow(ctx, request, f)
}

// next returns nil once the call has ended.
func (f *flight) next() *ipc.HeldWrite {
	if routine.Ended(f.ended.Done()) {
		return nil
	}
	var known []string
	for _, held := range f.asked {
		known = append(known, held.ID)
	}
	return f.broker.Send(ipc.Request{Op: ipc.OpHeld, Session: f.session, Text: strings.Join(known, " ")})(f.ended).Held
}

// decide passes on the answer to the last question. Only a choice that the person has made allows anything.
func (f *flight) decide(ctx context.Context, answer *mcp.ElicitResult) {
	if answer == nil || answer.Action == "cancel" {
		return
	}
	held, choice := f.asked[len(f.asked)-1], ipc.Decline
	chosen := func(c ipc.Choice) bool { return answer.Action == "accept" && answer.Content["answer"] == held.Words(c) }
	if i := slices.IndexFunc(held.Choices, chosen); i >= 0 {
		choice = held.Choices[i]
	}
	f.broker.Send(ipc.Request{Op: ipc.OpDecide, Session: f.session, Text: held.ID, Choice: choice})(ctx) // it may have been answered elsewhere
}

func question(held ipc.HeldWrite) *mcp.ElicitParams {
	var options []string
	for _, choice := range slices.Backward(held.Choices) { // so that a client's first is to decline
		options = append(options, held.Words(choice))
	}
	message := fmt.Sprintf("The agent's page wants to send %s %s", held.Method, text.Cut(held.URL, maxAsked))
	if held.Body != "" {
		message += "\nWith the body " + text.Quote(held.Body, maxAsked)
	}
	if len(held.Body) > maxAsked {
		message += "\n`opencode-browser dashboard` shows more of it."
	}
	return &mcp.ElicitParams{Mode: "form", Message: message, RequestedSchema: map[string]any{
		"type": "object", "required": []string{"answer"},
		"properties": map[string]any{"answer": map[string]any{"type": "string", "title": "Send it?", "enum": options}},
	}}
}
