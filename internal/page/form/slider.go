package form

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/input"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/page/effect"
)

// maxPresses is how many steps of a slider are taken by key. The mouse goes further sooner.
const maxPresses = 400

// burst is how many keys go within one frame. React takes many more updates at once for an endless loop.
const burst = 8

// gauge is what a helper reads of a slider or a spin button.
type gauge struct {
	Now      *float64 `json:"now"`
	Min      *float64 `json:"min"`
	Max      *float64 `json:"max"`
	Text     string   `json:"text"`
	Vertical bool     `json:"vertical"`
}

func (g gauge) figure() float64 { return *cmp.Or(g.Now, new(math.NaN())) }

func (g gauge) String() string { return cmp.Or(g.Text, strconv.FormatFloat(g.figure(), 'f', -1, 64)) }

// slider is one that is being moved. Once err is set, it moves no more.
type slider struct {
	*Form
	control page.Element
	gauge
	// step is how far an arrow key moves it, once that is known.
	step float64
	// keys are the arrows that move it up and down.
	keys [2]string
	err  error
}

// slide brings a slider or a spin button that a page has made itself to a number, or to the words for one.
func (m *Form) slide(ctx context.Context, e entry) error {
	s := &slider{Form: m, control: e.Element}
	s.look(ctx)
	start := s.gauge
	goal, err := strconv.ParseFloat(strings.TrimSpace(e.want), 64)
	low, high := *cmp.Or(s.Min, new(math.Inf(-1))), *cmp.Or(s.Max, new(math.Inf(1)))
	switch {
	case s.err != nil:
		return s.err
	case err != nil && s.Text == "", err == nil && !(goal >= low && goal <= high):
		return e.Unusable(fmt.Sprintf("takes a number from %g to %g", low, high))
	case err != nil:
		return s.seekWords(ctx, e.want)
	}
	s.reach(ctx, goal)
	switch {
	case s.err != nil || s.at(goal):
		return s.err
	case s.String() == start.String() && s.step == 0:
		return e.Failure("moves for neither the keys nor the mouse").Advise("It was left as it was. It may have buttons of its own.")
	}
	m.actor.Report(effect.Holds, e.Element, s.String())
	return nil
}

func (s *slider) look(ctx context.Context) {
	if s.err == nil {
		s.gauge, s.err = readRange(s.control).Run(ctx)
	}
}

func (s *slider) at(goal float64) bool { return math.Abs(s.figure()-goal) < 1e-9 }

// near reports whether no step would bring it closer.
func (s *slider) near(goal float64) bool {
	return s.err != nil || s.at(goal) || math.Abs(s.figure()-goal) <= s.step/2
}

func (s *slider) pressKey(ctx context.Context, name string, times int) {
	if focused, _ := takeFocus(s.control).Run(ctx); !focused || s.err != nil {
		return
	}
	for i := range times - 1 {
		if input.Strike(s.control.Doc.Process, input.NamedKeys()[name]); i%burst == burst-1 {
			s.look(ctx)
		}
	}
	s.err = input.PressOn(ctx, s.control, name)
	s.look(ctx)
}

func (s *slider) reach(ctx context.Context, goal float64) {
	if s.Now == nil { // an empty one gets a value at its first step
		s.pressKey(ctx, "ArrowUp", 1)
	}
	arrows := func() {
		for _, keys := range [][2]string{{"ArrowUp", "ArrowDown"}, {"ArrowRight", "ArrowLeft"}} {
			if !s.near(goal) {
				s.step = cmp.Or(s.byKeys(ctx, goal, keys), s.step)
			}
		}
	}
	if arrows(); !s.near(goal) && s.step != 0 {
		s.byKeys(ctx, goal, [2]string{"PageUp", "PageDown"})
		arrows()
	}
	if !s.near(goal) {
		s.byMouse(ctx, goal)
		arrows()
	}
	s.creep(ctx, goal)
}

// creep goes on a step at a time, since they may differ in size, and stops at the value that is nearest.
func (s *slider) creep(ctx context.Context, goal float64) {
	for tries := 0; tries < 2*input.Reactions && s.keys[0] != "" && !s.at(goal); tries++ {
		from, on, back := s.figure(), s.keys[0], s.keys[1]
		if goal < from {
			on, back = back, on
		}
		s.pressKey(ctx, on, 1)
		if left := math.Abs(goal - s.figure()); left > math.Abs(goal-from) {
			s.pressKey(ctx, back, 1)
		}
		if s.figure() == from {
			return
		}
	}
}

// byKeys steps towards a goal with a key for up and one for down, and returns the size of their step.
func (s *slider) byKeys(ctx context.Context, goal float64, keys [2]string) (step float64) {
	for range input.Reactions {
		from, times, key := s.figure(), 1, keys[0]
		if step > 0 {
			times = int(min(math.Round(math.Abs(goal-from)/step), maxPresses+1))
		}
		if goal < from {
			key = keys[1]
		}
		if times == 0 || times > maxPresses {
			break
		}
		s.pressKey(ctx, key, times)
		moved := s.figure() - from
		if !(math.Abs(moved) > 0) {
			break
		}
		if step = math.Abs(moved) / float64(times); moved*(goal-from) < 0 { // as in a page that reads from the right
			keys[0], keys[1] = keys[1], keys[0]
		}
		if strings.HasPrefix(key, "Arrow") {
			s.keys = keys
		}
	}
	return step
}

// byMouse drags it, and learns from each move how far the next must go.
func (s *slider) byMouse(ctx context.Context, goal float64) {
	at, err := s.mouse.Aim(ctx, s.control, "click")
	if s.err = err; err != nil {
		return
	}
	s.mouse.Move(at)
	s.err = s.mouse.Press(input.Left, 1).Wait(ctx)
	s.look(ctx)
	pixels := math.Copysign(16, goal-s.figure())
	for tries := 0; tries < 2*input.Reactions && !s.near(goal) && math.Abs(pixels) > 0.05 && math.Abs(pixels) < 1e4; tries++ {
		from, by := s.figure(), page.Point{X: pixels}
		if s.Vertical {
			by = page.Point{Y: -pixels}
		}
		s.err = s.mouse.Move(s.mouse.At().Plus(by)).Wait(ctx)
		if s.look(ctx); s.figure() == from {
			pixels *= 2
		} else {
			pixels *= (goal - s.figure()) / (s.figure() - from)
		}
	}
	released := s.mouse.Release(input.Left, 1)
	if s.err == nil {
		s.err = released.Wait(ctx)
	}
	s.look(ctx)
}

// seekWords steps through all its values until one is called so, or else goes back.
func (s *slider) seekWords(ctx context.Context, wanted string) error {
	start := s.figure()
	var seen options
	for _, key := range []string{"ArrowUp", "ArrowRight", "ArrowDown", "ArrowLeft"} {
		for range maxPresses {
			if s.err != nil || sameWords(s.Text, wanted) {
				return s.err
			}
			if _, known := seen.find(s.Text); !known {
				seen = append(seen, option{Label: s.Text})
			}
			from := s.figure()
			if s.pressKey(ctx, key, 1); s.figure() == from || s.at(start) && key == "ArrowUp" { // it has stopped, or gone round
				break
			}
		}
	}
	s.reach(ctx, start)
	return fault.New(fault.ActionFailed, "%s has no such value, only %v", s.control.UID, seen).Advise("Give one of those, or a number.")
}
