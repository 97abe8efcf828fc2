package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/version"
)

const (
	configName    = ".nodemark.yaml"
	maxConfigSize = 64 << 10
)

var (
	configNames = []string{configName, ".nodemark.yml"}
	ruleKeys    = []string{"kubernetes", "vars", "allowLabels", "role", "ignore", "exclude"}
	topKeys     = append([]string{"paths"}, ruleKeys...)
)

// A rule is the settings of a config for the paths that one pattern covers.
type rule struct {
	// pattern is nil for the top of a config, which covers all.
	pattern *pattern
	settings
}

func (r *rule) covers(file string, isDir bool) bool {
	return r.pattern == nil || r.pattern.covers(file, isDir)
}

// A configReader collects the mistakes of one config.
type configReader struct {
	name string
	errs []error
}

// parseConfig returns the rules of a config, of which the later ones count more. The error has each mistake.
func parseConfig(name string, data []byte) ([]rule, error) {
	r := &configReader{name: name}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	var rules []rule
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return rules, errors.Join(r.errs...)
		}
		if err != nil {
			return nil, syntaxError(name, data, err)
		}
		rules = append(rules, r.readTop(document.Content[0])...)
	}
}

var (
	yamlMessage = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
	bareStar    = regexp.MustCompile(`(?m)^[ \t-]*\*`)
)

func syntaxError(name string, data []byte, err error) error {
	parts := yamlMessage.FindStringSubmatch(err.Error())
	line := parts[1]
	if line == "" {
		// The parser gives no line for the first, nor for what it takes for an unknown alias.
		line = "1"
		if at := bareStar.FindIndex(data); at != nil {
			line = fmt.Sprint(1 + bytes.Count(data[:at[0]], []byte("\n")))
		}
	}
	return fmt.Errorf("%s:%s: this is not valid YAML: %s; indent with spaces, and put a pattern that starts with * in quotes", name, line, parts[2])
}

func (r *configReader) refuse(at *yaml.Node, mistake string) {
	r.errs = append(r.errs, fmt.Errorf("%s:%d: %s", r.name, at.Line, mistake))
}

// readTop returns the rule for all files, then those that exclude, and then those under paths.
func (r *configReader) readTop(top *yaml.Node) []rule {
	var all rule
	var excluded, paths []rule
	for key, value := range r.pairs(top, "a config", "kubernetes: 1.34") {
		switch key.Value {
		case "paths":
			paths = r.readPaths(value)
		case "exclude":
			excluded = r.readExcluded(value)
		default:
			r.readSetting(&all.settings, key, value, topKeys)
		}
	}
	return append(append([]rule{all}, excluded...), paths...)
}

func (r *configReader) readPaths(paths *yaml.Node) (rules []rule) {
	for glob, fields := range r.pairs(paths, "paths", `"workers/**": {role: worker}`) {
		each := rule{pattern: r.readPattern(glob)}
		for key, value := range r.pairs(fields, "what a pattern gets", "exclude: true") {
			r.readSetting(&each.settings, key, value, ruleKeys)
		}
		rules = append(rules, each)
	}
	return rules
}

func (r *configReader) readExcluded(globs *yaml.Node) (rules []rule) {
	isExcluded := true
	for _, glob := range r.items(globs, "exclude") {
		if glob.Tag == "!!bool" {
			r.refuse(glob, "at the top of a config, exclude is a list of patterns; write one, such as [testdata/]")
		}
		rules = append(rules, rule{r.readPattern(glob), settings{exclude: &isExcluded}})
	}
	return rules
}

func (r *configReader) readPattern(glob *yaml.Node) *pattern {
	written := glob.Value
	if strings.HasPrefix(written, "./") {
		written = written[1:]
	}
	p, isValid := newPattern(written)
	switch {
	case strings.HasPrefix(written, "!"):
		r.refuse(glob, `a pattern cannot start with "!"; write a later one under paths, with exclude: false or the other setting`)
	case written == "." || written == "/" || strings.HasPrefix(written, "../"):
		r.refuse(glob, `a pattern matches only what is below its config; write "**" for all of that`)
	case !isValid:
		r.refuse(glob, fmt.Sprintf("%.80q is no pattern; close each [ and {, or put a backslash before it", written))
	}
	return &p
}

// readSetting reads one of [ruleKeys]. For any other key, it suggests one of those that may stand there.
func (r *configReader) readSetting(s *settings, key, value *yaml.Node, keys []string) {
	var err error
	switch key.Value {
	case "kubernetes":
		if r.isScalar(value, key.Value) {
			s.kubernetes, err = version.Parse(value.Value)
		}
	case "role":
		if r.isScalar(value, key.Value) {
			s.role, err = parseRole(value.Value)
		}
	case "vars":
		s.vars = r.readVars(value)
	case "allowLabels":
		s.allowLabels = r.readLabels(value)
	case "ignore":
		s.ignore = r.readCodes(value)
	case "exclude":
		if value.Decode(&s.exclude) != nil || s.exclude == nil {
			err = errors.New("under a pattern, exclude is true or false; write one of them")
		}
	default:
		r.refuse(key, fmt.Sprintf("there is no key %.80q here; did you mean %q? The keys are %s", key.Value, nearest(key.Value, keys), strings.Join(keys, ", ")))
	}
	if err != nil {
		r.refuse(value, err.Error())
	}
}

func (r *configReader) readVars(mapping *yaml.Node) map[string]string {
	vars := map[string]string{}
	for name, value := range r.pairs(mapping, "vars", "NAME: value") {
		if r.isScalar(value, fmt.Sprintf("the variable %.80q", name.Value)) {
			vars[name.Value] = value.Value
		}
	}
	return vars
}

func (r *configReader) readLabels(list *yaml.Node) (keys []string) {
	for _, item := range r.items(list, "allowLabels") {
		if len(validation.IsQualifiedName(item.Value)) > 0 {
			r.refuse(item, fmt.Sprintf("%.80q is no key of a label; write a whole key with no value, such as node-role.kubernetes.io/worker", item.Value))
		}
		keys = append(keys, item.Value)
	}
	return keys
}

func (r *configReader) readCodes(list *yaml.Node) (codes []boot.Code) {
	for _, item := range r.items(list, "ignore") {
		if !isCode(item.Value) {
			r.refuse(item, noSuchCode(item.Value)+"; "+suggestCode(item.Value))
		}
		codes = append(codes, boot.Code(item.Value))
	}
	return codes
}
