package cdp

import (
	"cmp"
	"strings"

	"github.com/chromedp/cdproto/cdp/jsonv2"
)

// traceEvent is what the filter needs to know of an event.
type traceEvent struct {
	Name string `json:"name"`
	PID  int    `json:"pid"`
	Args struct {
		Frame string `json:"frame"`
		Data  struct {
			tracedFrame
			Frames  []tracedFrame `json:"frames"`
			Request string        `json:"requestId"`
		} `json:"data"`
	} `json:"args"`

	raw jsonv2.Value
}

type tracedFrame struct {
	Frame   string `json:"frame"`
	Process int    `json:"processId"`
}

// ownEvents returns the events of a trace that are about the traced tab: those of
// its frames' processes, and the few that the browser writes for that tab alone.
func ownEvents(batches []jsonv2.Value) []jsonv2.Value {
	events := parseTrace(batches)
	frames, processes, requests := map[string]bool{"": true}, map[int]bool{}, map[string]bool{}
	var browser int
	for _, e := range events {
		if e.Name == "TracingStartedInBrowser" {
			browser = e.PID
		}
	}
	for _, e := range events {
		if e.PID == browser && strings.HasSuffix(e.Name, "InBrowser") {
			for _, f := range append(e.Args.Data.Frames, e.Args.Data.tracedFrame) {
				frames[f.Frame], processes[f.Process] = true, f.Process != 0
			}
		}
	}
	// Past Chromium's limit of processes, one may hold another tab's frames too.
	ours := func(e traceEvent) bool { return processes[e.PID] && frames[cmp.Or(e.Args.Frame, e.Args.Data.Frame)] }
	for _, e := range events {
		if e.Name == "ResourceSendRequest" && ours(e) {
			requests[e.Args.Data.Request] = true
		}
	}

	kept := []jsonv2.Value{}
	for _, e := range events {
		keep := ours(e)
		if e.PID == browser {
			keep = strings.HasSuffix(e.Name, "InBrowser") || e.Name == "Screenshot" || e.Name == "process_name" || e.Name == "thread_name" ||
				e.Name == "ResourceWillSendRequest" && requests[e.Args.Data.Request]
		}
		if keep {
			kept = append(kept, e.raw)
		}
	}
	return kept
}

func parseTrace(batches []jsonv2.Value) (events []traceEvent) {
	for _, batch := range batches {
		var params struct {
			Value []jsonv2.Value `json:"value"`
		}
		_ = decode(batch, &params) // what cannot be read is left out
		for _, data := range params.Value {
			e := traceEvent{raw: data}
			if decode(data, &e) != nil { // its arguments have another shape
				var head struct {
					PID int `json:"pid"`
				}
				_ = decode(data, &head)
				e = traceEvent{PID: head.PID, raw: data}
			}
			events = append(events, e)
		}
	}
	return events
}
