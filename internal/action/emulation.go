package action

var ResizePage = define[ResizePageArgs](emulationFamily, Action{
	Name: "resize_page", Class: Adjusts,
	Summary: "Set the tab's viewport size.",
	Params: []Param{
		integer("width", "CSS pixels", 1, 16384).required(),
		integer("height", "CSS pixels", 1, 16384).required(),
		page,
	},
	Example: `{"width":390,"height":844}`,
})

type ResizePageArgs struct {
	Width, Height int
}

var Emulate = define[EmulateArgs](emulationFamily, Action{
	Name: "emulate", Class: Adjusts,
	Summary: "Emulate a device, network or preference in one tab. Each call replaces the last, except for its headers and passkey.",
	Params: []Param{
		str("device", "A preset, such as iPhone 15, Pixel 5 or iPad Pro landscape; viewport and userAgent override its own"),
		str("viewport", "WIDTHxHEIGHT[xSCALE][,mobile][,touch][,landscape]"),
		str("userAgent", "User agent string"),
		str("locale", "Such as de-DE"),
		str("timezone", "Such as Asia/Tokyo"),
		enum("networkConditions", "Throttling", "Offline", "Slow 3G", "Fast 3G", "Slow 4G", "Fast 4G"),
		number("cpuThrottlingRate", "Slowdown factor", 1, 20),
		str("geolocation", "LATITUDE,LONGITUDE"),
		enum("colorScheme", "prefers-color-scheme", "dark", "light", "auto"),
		enum("forcedColors", "forced-colors", "active", "none", "auto"),
		enum("prefersContrast", "prefers-contrast", "more", "less", "custom", "no-preference", "auto"),
		enum("prefersReducedMotion", "prefers-reduced-motion", "reduce", "no-preference", "auto"),
		of(JSONText, "extraHttpHeaders", "JSON object of headers for the sites that you open in this tab; an empty string clears them"),
		flag("passkey", "A virtual authenticator, which keeps the passkeys made in this tab until you give false"),
		page,
	},
	Example: `{"device":"iPhone 15","colorScheme":"dark"}`,
})

type EmulateArgs struct {
	Device, Viewport, UserAgent, Locale, Timezone, Geolocation, NetworkConditions string
	ColorScheme, ForcedColors, PrefersContrast, PrefersReducedMotion              string
	CPUThrottlingRate                                                             float64
	ExtraHTTPHeaders                                                              *string
	Passkey                                                                       *bool
}
