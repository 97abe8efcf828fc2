package main

import (
	"io"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/kubeletargs/boot"
)

// These are the few objects of SARIF 2.1.0 that a finding needs. A library for the whole format
// would put a schema validator into the module graph of every importer.

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver sarifDriver `json:"driver"`
	} `json:"tool"`
	Results []sarifResult `json:"results"`
}

type sarifDriver struct {
	Name           string      `json:"name"`
	Version        string      `json:"version"`
	InformationURI string      `json:"informationUri"`
	Rules          []sarifRule `json:"rules"`
}

type sarifRule struct {
	ID               boot.Code    `json:"id"`
	ShortDescription sarifMessage `json:"shortDescription"`
	HelpURI          string       `json:"helpUri"`
}

type sarifResult struct {
	RuleID boot.Code `json:"ruleId"`
	// SARIF has the same three names for its levels.
	Level     boot.Severity   `json:"level"`
	Message   sarifMessage    `json:"message"`
	Locations []sarifLocation `json:"locations"`
}

type sarifMessage struct {
	Text string `json:"text"`
}

type sarifLocation struct {
	PhysicalLocation struct {
		ArtifactLocation struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

// writeSARIF writes the findings that the text lists.
func writeSARIF(w io.Writer, r *result, _ screen) error {
	run := sarifRun{Results: []sarifResult{}}
	run.Tool.Driver = sarifDriver{Name: "nodemark", Version: ownVersion(), InformationURI: homepage}
	for _, code := range slices.Sorted(maps.Keys(titles)) {
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, sarifRule{code, sarifMessage{titles[code]}, linkTo(code)})
	}
	for _, f := range r.listed() {
		var at sarifLocation
		at.PhysicalLocation.ArtifactLocation.URI = uriOf(f.File)
		at.PhysicalLocation.Region.StartLine = max(1, f.Line)
		run.Results = append(run.Results, sarifResult{f.Code, f.Severity, sarifMessage{sarifText(messageOf(f))}, []sarifLocation{at}})
	}
	return encode(w, sarifLog{sarifSchema, "2.1.0", []sarifRun{run}})
}

func uriOf(file string) string {
	uri := url.URL{Path: file}
	if filepath.IsAbs(file) {
		uri = url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(file, "/")}
	}
	return uri.String()
}

var (
	doubleBraces   = strings.NewReplacer("{", "{{", "}", "}}")
	escapeBrackets = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)
)

// sarifText keeps a message text. SARIF takes {0} for an argument, and [text](address) for a link.
func sarifText(message string) string {
	if strings.Contains(message, "](") {
		message = escapeBrackets.Replace(message)
	}
	return doubleBraces.Replace(message)
}
