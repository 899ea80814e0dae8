package reply

import (
	"fmt"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/text"
)

// OtherCheckout says that the server on a port was started in another checkout than the session's.
func OtherCheckout(port int, dir string) Note {
	return Note(fmt.Sprintf("The server on port %d was started in %s, which is not your checkout, so it may not be running your code.",
		port, text.Quote(dir, maxPath)))
}

// CookieTaken says that the app on one port has replaced a cookie that the app on another had set.
func CookieTaken(name string, from, by int64) Note {
	return Note(fmt.Sprintf("Port %d has replaced the cookie %s that port %d had set.", by, text.Quote(name, 60), from) + portsAdvice)
}

// CookieGone says that one port's cookie has been deleted while another port was in use.
func CookieGone(name string, from, other int64) Note {
	return Note(fmt.Sprintf("The cookie %s that port %d had set has gone, perhaps by port %d.", text.Quote(name, 60), from, other) + portsAdvice)
}

const portsAdvice = " Cookies ignore ports, so the two can sign each other out. To keep yours apart, use new_page with an isolatedContext."

// LoginsCopied says what a new jar starts with.
func LoginsCopied(cookies int, storage bool, omitted []string) Note {
	words := fmt.Sprintf("The jar starts with a copy of this site's %d cookie(s)", cookies)
	if storage {
		words += " and this origin's storage"
	}
	if omitted != nil {
		words += ", without " + text.Line(strings.Join(omitted, ", "), maxStored)
	}
	return Note(words + ". A server may end both sign-ins when either signs out.")
}
