package check

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"example.com/crawl/crawler/internal/summary"
)

type junitSuites struct {
	XMLName xml.Name   `xml:"testsuites"`
	Suite   junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Line    int           `xml:"line,attr,omitempty"`
	Failure *junitMessage `xml:"failure"`
	Skipped *junitMessage `xml:"skipped"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Details string `xml:",chardata"`
}

// WriteJUnit writes the findings as a JUnit report: a failed test for each broken link, and a skipped one for each
// that is unverified. One more test passes if the check has finished, so that the report is never empty.
func (f Findings) WriteJUnit(w io.Writer, finished bool) error {
	suite := junitSuite{Name: "links", Failures: len(f.Broken), Skipped: len(f.Unverified)}
	whole := junitCase{Name: "the check finished", Class: suite.Name}
	if !finished {
		whole.Failure = &junitMessage{Message: "it stopped before all links were checked"}
		suite.Failures++
	}
	suite.Cases = append(suite.Cases, whole)
	for _, link := range f.Broken {
		test, message := describe(link)
		test.Failure = message
		suite.Cases = append(suite.Cases, test)
	}
	for _, link := range f.Unverified {
		test, message := describe(link)
		test.Skipped = message
		suite.Cases = append(suite.Cases, test)
	}
	suite.Tests = len(suite.Cases)

	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	encoder := xml.NewEncoder(w)
	encoder.Indent("", "  ")
	return encoder.Encode(junitSuites{Suite: suite})
}

func describe(link summary.BrokenLink) (junitCase, *junitMessage) {
	test := junitCase{Name: link.URL, Class: "links"}
	if len(link.Sources) > 0 {
		first := link.Sources[0]
		test.Class, test.File, test.Line = first.Page, first.File, first.Line
	}
	var details strings.Builder
	for _, source := range link.Sources {
		fmt.Fprintln(&details, source)
	}
	return test, &junitMessage{Message: link.Reason, Details: details.String()}
}
