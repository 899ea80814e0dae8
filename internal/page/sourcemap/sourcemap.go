// Package sourcemap finds where a place in a built script or style sheet came from. A map is a page's, so nothing in
// it is trusted, and no file that it names is opened here.
package sourcemap

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"path"
	"slices"
	"strings"

	library "github.com/go-sourcemap/sourcemap"
)

// Map is one source map. A nil one maps nothing.
type Map struct {
	address  string
	sections []*section
	// Size is that of its text.
	Size int
}

// section is a part of an index map, or all of any other. The library misplaces sections, so it gets one at a time.
type section struct {
	Offset   struct{ Line, Column int }
	Map      json.RawMessage
	consumer *library.Consumer
}

// Place is one in a source. Line counts from 1, and Column from 0.
type Place struct {
	// File is absolute only if the map says where it is on a disk.
	File         string
	Line, Column int
	// Name is that of the token there, if the map has it.
	Name string

	source string
	in     *library.Consumer
}

// Load returns the map that the file at one address names by another.
func Load(fileURL, mapURL string, fetch func(address string) ([]byte, error)) (*Map, error) {
	if kind, content, _ := strings.Cut(mapURL, ","); strings.HasPrefix(kind, "data:") {
		return Parse(fileURL, decode(kind, content)), nil
	}
	base, _ := url.Parse(fileURL)
	if ref, err := url.Parse(mapURL); err == nil && base != nil {
		mapURL = base.ResolveReference(ref).String()
	}
	data, err := fetch(mapURL)
	if err != nil {
		return nil, err
	}
	return Parse(mapURL, data), nil
}

// decode gives what it can of a data: address. The rest is then no map.
func decode(kind, content string) []byte {
	if strings.HasSuffix(kind, ";base64") {
		data, _ := base64.StdEncoding.DecodeString(content)
		return data
	}
	content, _ = url.PathUnescape(content)
	return []byte(content)
}

// Parse returns nil for what is no map.
func Parse(address string, data []byte) *Map {
	if data = bytes.TrimPrefix(data, []byte("\ufeff")); bytes.HasPrefix(data, []byte(")]}")) { // which keeps it from running as a script
		_, data, _ = bytes.Cut(data, []byte("\n"))
	}
	var index struct{ Sections []*section }
	if json.Unmarshal(data, &index) != nil || slices.Contains(index.Sections, nil) {
		return nil
	}
	if index.Sections == nil {
		index.Sections = []*section{{Map: data}}
	}
	return &Map{address, index.Sections, len(data)}
}

// Find returns where the code at a line, from 1, and a column, from 0, was written.
func (m *Map) Find(line, column int) (p Place, ok bool) {
	if m == nil {
		return p, false
	}
	defer func() { _ = recover() }() // the library trusts a map's shape
	after, _ := slices.BinarySearchFunc(m.sections, column+1, func(s *section, past int) int {
		return cmp.Or(s.Offset.Line+1-line, s.Offset.Column-past)
	})
	if after == 0 {
		return p, false
	}
	s := m.sections[after-1]
	if data := s.Map; data != nil {
		s.Map = nil
		s.consumer, _ = library.Parse(m.address, data) // an empty section is refused, and maps nothing
	}
	if line -= s.Offset.Line; line == 1 {
		column -= s.Offset.Column
	}
	if p.in = s.consumer; p.in != nil {
		p.source, p.Name, p.Line, p.Column, _ = p.in.Source(line, column)
	}
	if u, err := url.Parse(p.source); err != nil || u.Path == "" {
		p.File = p.source
	} else if p.File = path.Clean(u.Path); u.Scheme != "file" && u.Scheme != "" {
		p.File = strings.TrimPrefix(p.File, "/")
	}
	return p, p.source != ""
}

// Content returns the source as it was when it was built, or "" if the map does not hold that.
func (p Place) Content() string { return p.in.SourceContent(p.source) }

// Text returns its line of that.
func (p Place) Text() string {
	if lines := strings.Split(p.Content(), "\n"); p.Line > 0 && p.Line <= len(lines) {
		return lines[p.Line-1]
	}
	return ""
}
