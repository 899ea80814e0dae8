package cli

import (
	"encoding/xml"
	"math"
	"slices"

	"github.com/opencode-browser-mcp/opencode-browser-mcp/internal/base/fault"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Time     float64     `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    float64       `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *struct{}     `xml:"skipped"`
}

type junitProblem struct {
	Type    string `xml:"type,attr"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// failures are the codes which say that the app did not do as the flow expects. With any other, it could not be tested.
var failures = []fault.Code{
	fault.Timeout, fault.TargetNotFound, fault.AmbiguousTarget, fault.StaleElement, fault.ActionFailed, fault.DialogOpen,
	fault.PageNotFound, fault.NavigationFailed, fault.WriteDenied,
}

// junitReport has a test case for each file.
func junitReport(outcomes []outcome) string {
	inMillis := func(seconds float64) float64 { return math.Round(seconds*1000) / 1000 } // as far as the schema goes
	suite := junitSuite{Name: "flows", Tests: len(outcomes)}
	for _, o := range outcomes {
		c := junitCase{Name: o.File, Class: "flows", Time: inMillis(o.Seconds)}
		switch {
		case o.Skipped:
			suite.Skipped++
			c.Skipped = &struct{}{}
		case o.OK:
		case slices.Contains(failures, o.Error.Code):
			suite.Failures++
			c.Failure = &junitProblem{string(o.Error.Code), o.Error.Message, o.failure()}
		default:
			suite.Errors++
			c.Error = &junitProblem{string(o.Error.Code), o.Error.Message, o.failure()}
		}
		suite.Time = inMillis(suite.Time + o.Seconds)
		suite.Cases = append(suite.Cases, c)
	}
	data, _ := xml.MarshalIndent(suite, "  ", "  ") // plain data
	return xml.Header + "<testsuites>\n" + string(data) + "\n</testsuites>\n"
}
