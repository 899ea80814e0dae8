package capture

import (
	"cmp"
	"strings"
	"time"

	"github.com/chromedp/cdproto/network"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/cdp"
)

// Packet is a WebSocket's message, or an event of a stream.
type Packet struct {
	Time time.Time
	Sent bool
	// Event and EventID are the name and the ID of one.
	Event, EventID string
	// Data is in base64 if it is Binary. Size is that of its bytes.
	Data   string
	Binary bool
	Size   int

	request int
}

func (t *traffic) observeStreams(e cdp.Event) {
	if !strings.HasPrefix(e.Method, "Network.webSocket") && e.Method != network.EventSourceMessageReceived.Method {
		return
	}
	cdp.On(e, network.WebSocketCreated, func(created *network.EventWebSocketCreated) {
		t.onRequest(e.Process, &network.EventRequestWillBeSent{
			RequestID: created.RequestID, Type: network.ResourceTypeWebSocket, Request: &network.Request{Method: "GET", URL: created.URL},
		})
	})
	var about struct {
		ID       network.RequestID        `json:"requestId"`
		Request  network.WebSocketRequest `json:"request"`
		Response struct {
			Status  int64           `json:"status"`
			Headers network.Headers `json:"headers"`
			Opcode  int             `json:"opcode"`
			Payload string          `json:"payloadData"`
		} `json:"response"`
		Error   string `json:"errorMessage"`
		Event   string `json:"eventName"`
		EventID string `json:"eventId"`
		Data    string `json:"data"`
	}
	if e.Into(&about) != nil || t.chains[about.ID] == nil {
		return
	}
	switch r := t.chains[about.ID].last(); e.Method {
	case network.WebSocketWillSendHandshakeRequest.Method:
		r.value.Headers = headersOf(about.Request.Headers)
		t.requests.grow(r, sizeOf(r.value.Headers))
	case network.WebSocketHandshakeResponseReceived.Method:
		t.respond(r, &network.Response{Status: about.Response.Status, Headers: about.Response.Headers}, false)
	case network.WebSocketFrameError.Method:
		r.value.Failure = bounded(cmp.Or(about.Error, "the connection failed"))
	case network.WebSocketClosed.Method:
		r.value.end()
	case network.WebSocketFrameSent.Method, network.WebSocketFrameReceived.Method:
		const textOpcode = 1
		t.addPacket(r, Packet{Sent: e.Method == network.WebSocketFrameSent.Method, Data: about.Response.Payload, Binary: about.Response.Opcode != textOpcode})
	case network.EventSourceMessageReceived.Method:
		t.addPacket(r, Packet{Event: bounded(about.Event), EventID: bounded(about.EventID), Data: about.Data})
	}
}

func (t *traffic) addPacket(r *entry[Request], f Packet) {
	if f.Size = len(f.Data); f.Binary {
		f.Size = len(strings.TrimRight(f.Data, "=")) * 3 / 4
	}
	f.Time, f.request = time.Now(), r.id
	r.value.Messages++
	t.packets.add(f, len(f.Data)+len(f.Event)+len(f.EventID))
}

// Packets returns those of a request that are still kept, oldest first.
func (l *Log) Packets(request int) (frames []Packet) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range l.traffic.packets.entries {
		if e.value.request == request {
			frames = append(frames, e.value)
		}
	}
	return frames
}
