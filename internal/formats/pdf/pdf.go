// Package pdf reads the text of PDF files. It uses PDFium, as Chromium does, built as WebAssembly: a file can reach
// neither the disk nor the memory of the program that reads it.
package pdf

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"github.com/klippa-app/go-pdfium"
	failure "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/turn"
)

// maxMemory is 1 GiB, in WebAssembly's pages.
const maxMemory = 1 << 14

// readers take turns, since each needs some hundreds of megabytes for a moment.
var readers turn.Queue

// Document is some of a file's pages.
type Document struct {
	Pages []Page
	// Count is how many the file has.
	Count int
}

// Page is one of them. A scanned or blank one has no text.
type Page struct {
	Number int
	Text   string
}

// The errors for files that have no text to give.
var (
	ErrEncrypted = fault.New(fault.ActionFailed, "the PDF is encrypted, and needs a password").Advise("The person can enter it in the tab, at request_user. take_screenshot then shows it.")
	ErrDamaged   = fault.New(fault.ActionFailed, "the PDF is damaged, or is no PDF").Advise("Load it again, or look at what the server sent with list_network_requests.")
	ErrScanned   = fault.New(fault.ActionFailed, "the PDF has no text in those pages: they are scanned, or only pictures").Advise("take_screenshot shows them.")
)

// Read returns the pages that ranges such as "2-4,7-" name, or all. cache is a directory for PDFium's compiled code.
func Read(ctx context.Context, file []byte, ranges, cache string) (d Document, err error) {
	place := readers.Join()
	defer place.Leave()
	select {
	case <-place.Ready():
	case <-ctx.Done():
		return d, context.Cause(ctx)
	}
	defer debug.FreeOSMemory()
	ctx = experimental.WithCompilationWorkers(ctx, runtime.NumCPU())
	config := wazero.NewRuntimeConfig().WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithCloseOnContextDone(true).WithMemoryLimitPages(maxMemory)
	if compiled, err := wazero.NewCompilationCacheWithDir(cache); err == nil { // without it, only time is lost
		defer func() { _ = compiled.Close(ctx) }()
		config = config.WithCompilationCache(compiled)
	}
	pool, err := webassembly.Init(webassembly.Config{
		Context: ctx, MaxTotal: 1, RuntimeConfig: config, FSConfig: wazero.NewFSConfig(), Stdout: io.Discard, Stderr: io.Discard,
	})
	if err != nil {
		return d, err
	}
	defer func() { _ = pool.Close() }()
	reader, err := pool.GetInstanceWithContext(ctx)
	if err != nil {
		return d, err
	}
	if d, err = read(reader, file, ranges); ctx.Err() != nil {
		return d, context.Cause(ctx)
	}
	return d, err
}

func read(reader pdfium.Pdfium, file []byte, ranges string) (d Document, err error) {
	opened, err := reader.OpenDocument(&requests.OpenDocument{File: &file})
	if errors.Is(err, failure.ErrPassword) || errors.Is(err, failure.ErrSecurity) {
		return d, ErrEncrypted
	} else if err != nil {
		return d, ErrDamaged
	}
	count, err := reader.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil || count.PageCount == 0 {
		return d, ErrDamaged
	}
	d.Count = count.PageCount
	for number := 1; number <= d.Count; number++ {
		if !named(ranges, number) {
			continue
		}
		page, err := reader.GetPageText(&requests.GetPageText{Page: requests.Page{ByIndex: &requests.PageByIndex{Document: opened.Document, Index: number - 1}}})
		if err != nil {
			return d, ErrDamaged.At("page %d", number)
		}
		d.Pages = append(d.Pages, Page{number, strings.TrimSpace(plain.Replace(page.Text))})
	}
	switch {
	case d.Pages == nil:
		return d, fault.New(fault.InvalidArguments, "the PDF has %d page(s)", d.Count).Advise("Give pages up to that.")
	case !slices.ContainsFunc(d.Pages, func(p Page) bool { return p.Text != "" }):
		return d, ErrScanned
	}
	return d, nil
}

// PDFium has a character of its own for the hyphen that breaks a word at a line's end.
var plain = strings.NewReplacer("\r\n", "\n", "\x02", "", "\ufffe", "")

func named(ranges string, page int) bool {
	for part := range strings.SplitSeq(strings.ReplaceAll(ranges, "–", "-"), ",") {
		start, end, isRange := strings.Cut(part, "-")
		first, _ := strconv.Atoi(strings.TrimSpace(start))
		last, _ := strconv.Atoi(strings.TrimSpace(end))
		if !isRange {
			last = first
		} else if last == 0 {
			last = math.MaxInt
		}
		if min(first, last) <= page && page <= max(first, last) {
			return true
		}
	}
	return ranges == ""
}

// String has a heading for each page.
func (d Document) String() string {
	pages := make([]string, len(d.Pages))
	for i, p := range d.Pages {
		if pages[i] = fmt.Sprintf("# Page %d of %d\n\n%s", p.Number, d.Count, p.Text); p.Text == "" {
			pages[i] += "(No text: it is blank or scanned.)"
		}
	}
	return strings.Join(pages, "\n\n")
}
