package main

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	File    string        `xml:"file,attr"`
	Seconds string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

// writeJUnit writes a report with a test case for each file.
func writeJUnit(path string, outcomes []outcome) error {
	suite := junitSuite{Name: "dtshell test", Tests: len(outcomes)}
	for _, o := range outcomes {
		test := junitCase{
			Class: filepath.ToSlash(filepath.Dir(o.file)), Name: filepath.Base(o.file), File: o.file,
			Seconds: fmt.Sprintf("%.3f", o.elapsed.Seconds()),
		}
		if o.err != nil {
			test.Error = &junitProblem{o.err.Error(), o.report()}
			suite.Errors++
		} else if o.failed() {
			first, _, _ := strings.Cut(o.failures[0].String(), "\n")
			test.Failure = &junitProblem{first, o.report()}
			suite.Failures++
		}
		suite.Cases = append(suite.Cases, test)
	}
	report, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(xml.Header+string(report)+"\n"), 0o666)
}
