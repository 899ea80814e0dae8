package desktop

import (
	"maps"
	"slices"
	"time"
)

const (
	// gestureLife is how long after an action its page may still read the clipboard.
	gestureLife = 5 * time.Second
	// scriptPause is how long after a script's command any input is taken for the script's.
	scriptPause = time.Second
)

// Act says that all input in the tab is the agent's until done is called.
func (s *Shield) Act() (done func()) {
	s.giveTo(false, func() { s.acting++ })
	return func() {
		s.desktop.mu.Lock()
		defer s.desktop.mu.Unlock()
		s.acting, s.acted = s.acting-1, time.Now()
	}
}

// giveTo makes a change, and tells the documents if the turn is now another's.
func (s *Shield) giveTo(person bool, change func()) {
	s.desktop.mu.Lock()
	change()
	var told []document
	if s.person != person {
		told = slices.Collect(maps.Keys(s.documents))
	}
	s.person, s.desktop.person = person, person
	s.desktop.mu.Unlock()
	for _, doc := range told {
		doc.process.Send(s.say(doc, word{Person: &person}))
	}
}

// onInput takes for the person's any input that came with no action and no script.
func (s *Shield) onInput() {
	s.desktop.mu.Lock()
	theirs := s.acting == 0 && time.Since(s.scripted) > scriptPause
	s.desktop.mu.Unlock()
	if theirs {
		s.giveTo(true, func() {})
	}
}

// offer returns the clipboard for a page that asks, or nil unless the agent has just been at work in its tab.
func (s *Shield) offer() Content {
	s.desktop.mu.Lock()
	defer s.desktop.mu.Unlock()
	if s.acting == 0 && min(time.Since(s.acted), time.Since(s.scripted)) > gestureLife {
		return nil
	}
	content := Content{}
	maps.Copy(content, s.desktop.clipboard)
	return content
}
