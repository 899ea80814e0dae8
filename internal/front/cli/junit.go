package cli

import "encoding/xml"

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Time     float64     `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    float64       `xml:"time,attr"`
	Failure *junitFailure `xml:"failure"`
	Skipped *struct{}     `xml:"skipped"`
}

type junitFailure struct {
	Type    string `xml:"type,attr"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// junitReport has a test case for each file.
func junitReport(outcomes []outcome) string {
	suite := junitSuite{Name: "flows", Tests: len(outcomes)}
	for _, o := range outcomes {
		c := junitCase{Name: o.File, Class: "flows", Time: o.Seconds}
		if o.Skipped {
			suite.Skipped++
			c.Skipped = &struct{}{}
		} else if !o.OK {
			suite.Failures++
			c.Failure = &junitFailure{string(o.Error.Code), o.Error.Message, o.failure()}
		}
		suite.Time += o.Seconds
		suite.Cases = append(suite.Cases, c)
	}
	data, _ := xml.MarshalIndent(suite, "  ", "  ") // plain data
	return xml.Header + "<testsuites>\n" + string(data) + "\n</testsuites>\n"
}
