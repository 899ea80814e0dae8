package page

// None is the result of a helper that returns nothing.
type None struct{}

func sizeOf(e Element, limit int) Call[int]         { return On[int](e, "sizeOf", limit) }
func identify(e Element) Call[Identity]             { return On[Identity](e, "identify") }
func itemNow(e Element) Call[item]                  { return On[item](e, "itemNow") }
func selectorOf(e Element) Call[string]             { return On[string](e, "selectorOf") }
func scrollOffset(f Frame) Call[Point]              { return In[Point](f, "scrollOffset") }
func viewportSize(f Frame) Call[[2]float64]         { return In[[2]float64](f, "viewportSize") }
func hasServiceWorker(f Frame) Call[bool]           { return In[bool](f, "hasServiceWorker") }
func settle(f Frame, pause, limit int64) Call[None] { return In[None](f, "settle", pause, limit) }

func resolveRegion(f Frame, locale, timeZone string) Call[Region] {
	return In[Region](f, "resolveRegion", locale, timeZone)
}

// Heard is what has been read of a document: its tree at the end of one of its watcher's rounds, whole or in parts.
type Heard struct {
	Round int  `json:"round"`
	Whole bool `json:"whole"`
}

// Reading is a document that a helper has prepared to be read. js/tree.js and js/changes.js describe its fields.
type Reading struct {
	Document    Node   `json:"document"`
	Parts       []Node `json:"parts"`
	Around      []Node `json:"around"`
	ShadowRoots []Node `json:"shadowRoots"`
	Flags       []struct {
		Node Node   `json:"node"`
		Word string `json:"word"`
	} `json:"flags"`
	Covered  bool `json:"covered"`
	Revealed bool `json:"revealed"`

	// Round is set if it has all the changes up to the end of one.
	Round    int  `json:"round"`
	Large    bool `json:"large"`
	TooMuch  bool `json:"tooMuch"`
	Outdated bool `json:"outdated"`
	Shrank   bool `json:"shrank"`
}

func stored(f Frame, kind string) Call[[]Stored] { return In[[]Stored](f, "stored", kind) }
func hasPageTools(f Frame) Call[bool]            { return In[bool](f, "hasPageTools") }

func setStored(f Frame, kind, name string, value *string) Call[string] {
	return In[string](f, "setStored", kind, name, value)
}
