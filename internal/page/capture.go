package page

import (
	"context"
	"encoding/base64"
	"io"
)

// PDF prints the page.
func (p *Page) PDF(ctx context.Context, w io.Writer) error {
	var printed struct {
		Stream string `json:"stream"`
	}
	if err := p.call(ctx, "Page.printToPDF", object{"printBackground": true, "transferMode": "ReturnAsStream"}, &printed); err != nil {
		return err
	}
	defer p.tell("IO.close", object{"handle": printed.Stream})
	for {
		var chunk struct {
			Data []byte `json:"data"`
			EOF  bool   `json:"eof"`
		}
		err := p.call(ctx, "IO.read", object{"handle": printed.Stream, "size": 1 << 20}, &chunk)
		if err == nil {
			_, err = w.Write(chunk.Data)
		}
		if err != nil || chunk.EOF {
			return err
		}
	}
}

// Scaled is an image that has been made to fit, and the size that it had.
type Scaled struct {
	Data          []byte
	Width, Height int
}

// Shrink fits an image into a square. The renderer does it, so that a picture of a
// long page never fills the broker's memory.
func (p *Page) Shrink(ctx context.Context, image []byte, mimeType string, side int) (s Scaled, err error) {
	err = p.help(ctx, p.mainFrame(), "", "shrink", &s, base64.StdEncoding.EncodeToString(image), mimeType, side)
	return s, err
}
