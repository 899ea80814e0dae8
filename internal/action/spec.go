package action

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"time"
)

// The families of actions, in the order that help lists them. Each has a file.
const (
	tabsFamily = iota
	readingFamily
	inputFamily
	emulationFamily
	debuggingFamily
	developingFamily
	testingFamily
	devtoolsFamily
)

var families [devtoolsFamily + 1][]*Action

// All returns every action, in the order that help lists them.
func All() []*Action { return slices.Concat(families[:]...) }

// Spec is an action with the type of its arguments. That has a field for each
// parameter but page, cursor and overwrite, which mean the same in every action.
type Spec[A any] struct{ *Action }

func define[A any](family int, a Action) Spec[A] {
	a.arguments = reflect.TypeFor[A]()
	if a.Saves() {
		a.Params = and(a.Params, overwrite)
	}
	families[family] = append(families[family], &a)
	return Spec[A]{&a}
}

// Decode gives checked arguments their type.
func (Spec[A]) Decode(args Args) (typed A, err error) {
	data, err := json.Marshal(args)
	if err == nil {
		err = json.Unmarshal(data, &typed)
	}
	return typed, err
}

// None are the arguments of an action that has none of its own.
type None struct{}

// Element names an element by its uid, or else describes it. The zero value names none.
type Element struct {
	UID                          string
	Role, Name, Selector, TestID string
	// Exact says that no part of a name will do.
	Exact bool
	// Within is the element that it is inside.
	Within *Element
	// Nth picks one of several matches.
	Nth *int
}

// Given reports whether it names anything.
func (e Element) Given() bool { return e != Element{} }

// UnmarshalJSON reads a uid or a target.
func (e *Element) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &e.UID)
	}
	type target Element
	return json.Unmarshal(data, (*target)(e))
}

// Point is a place in the viewport, or a distance, in CSS pixels.
type Point struct{ X, Y float64 }

// Millis is a time to wait, in milliseconds.
type Millis int

// Or returns the time, or for 0 the usual one.
func (m Millis) Or(usual time.Duration) time.Duration {
	return cmp.Or(time.Duration(m)*time.Millisecond, usual)
}

// Paging asks for one page of a list.
type Paging struct {
	PageSize int  `json:"pageSize,omitempty"`
	PageIdx  *int `json:"pageIdx,omitempty"`
}
