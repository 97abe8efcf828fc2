package terraform

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/kubeletargs/boot/terraform/internal/eval"
)

// A plan is the output of terraform show -json.
type plan struct {
	path    string
	content text.Text
}

// looksLikePlan reports whether a file starts as a plan does, and is no state.
func looksLikePlan(content string) bool {
	const start = 512
	first, _ := text.Decode(text.Plain(content[:min(len(content), start)&^1]))
	if !strings.Contains(first.String(), `"format_version"`) {
		return false
	}
	decoded, _ := text.Decode(text.Plain(content))
	return strings.Contains(decoded.String(), `"resource_changes"`) || strings.Contains(decoded.String(), `"planned_values"`)
}

// readPlan reads each resource as it will be once the plan is applied.
func (r *run) readPlan(p plan) {
	root := r.newRoot(p.path)
	doc, err := document.Read(p.content, document.Large)
	root.Limits.RefuseIfLimit(err)
	if err != nil || len(doc.Roots) == 0 {
		note := finding.Finding{
			Code: finding.Unread, Severity: finding.Note, Place: p.content.Place(),
			Cause: "this plan is not read, because it is not valid JSON", Remedy: "save the output of terraform show -json as it is",
		}
		root.Notes[note] = true
		r.readAndMerge(root)
		return
	}
	secrets := secretsOf(doc.Roots[0])
	for _, change := range document.Items(document.Get(doc.Roots[0], "resource_changes")) {
		after := document.Get(change, "change", "after")
		if !document.IsMapping(after) || root.Limits.Refused() {
			continue
		}
		// The address of an instance has its key, which is a value.
		at := doc.Text(document.Get(change, "address"))
		address := instanceKey.ReplaceAllString(at.String(), "")
		root.collect(eval.Block{
			Type:  document.Text(document.Get(change, "type")),
			Path:  []eval.Step{{Address: address, At: at}},
			Value: root.withoutSecrets(root.FromJSON(doc, after, document.Get(change, "change", "after_unknown")), secrets, at),
		})
	}
	r.readAndMerge(root)
}

var instanceKey = regexp.MustCompile(`\[(?:"(?:[^"\\]|\\.)*"|\d+)\]`)

// secretsOf returns the strings in the values of a plan's sensitive variables.
func secretsOf(plan *yaml.Node) (secrets []string) {
	var add func(n *yaml.Node)
	add = func(n *yaml.Node) {
		if document.IsString(n) && document.Text(n) != "" {
			secrets = append(secrets, n.Value)
		}
		for _, item := range document.Items(n) {
			add(item)
		}
		for _, pair := range document.Pairs(n) {
			add(pair.Value)
		}
	}
	isSensitive := map[string]bool{}
	for _, variable := range document.Pairs(document.Get(plan, "configuration", "root_module", "variables")) {
		isSensitive[variable.Key.Value] = document.Text(document.Get(variable.Value, "sensitive")) == "true"
	}
	for _, variable := range document.Pairs(document.Get(plan, "variables")) {
		if isSensitive[variable.Key.Value] {
			add(document.Get(variable.Value, "value"))
		}
	}
	return secrets
}

// withoutSecrets returns a value with a hole for each secret in its strings, also under base64 and gzip.
func (r *root) withoutSecrets(v cty.Value, secrets []string, at text.Text) cty.Value {
	switch {
	case len(secrets) == 0:
	case eval.IsString(v):
		t := r.TextOf(v.AsString(), at)
		if opened, err := r.Limits.Envelopes.Open(t); err == nil && (opened.Base64 || opened.Gzip) && utf8.ValidString(opened.Content.String()) {
			if masked := r.mask(text.At(t.Place(), opened.Content.String()), secrets); masked.String() != opened.Content.String() {
				return r.String(masked)
			}
		}
		return r.String(r.mask(t, secrets))
	case eval.IsMap(v):
		fields := map[string]cty.Value{}
		for key, value := range v.Elements() {
			if name := r.withoutSecrets(key, secrets, at); eval.IsString(name) {
				fields[name.AsString()] = r.withoutSecrets(value, secrets, at)
			}
		}
		return cty.ObjectVal(fields)
	case eval.IsList(v):
		return eval.MapParts(v, func(item cty.Value) cty.Value { return r.withoutSecrets(item, secrets, at) })
	}
	return v
}

func (r *root) mask(t text.Text, secrets []string) text.Text {
	// A shorter one would hide parts of ordinary words.
	const shortestInText = 4
	for _, secret := range secrets {
		if !r.Limits.Charge(limit.Copied, 8+t.Len()/8, t) {
			return text.Text{}
		}
		if len(secret) < shortestInText && secret != t.String() || !strings.Contains(t.String(), secret) {
			continue
		}
		var b text.Builder
		for rest, found := t, true; found && r.Limits.Charge(limit.Record, 1, t); {
			var before text.Text
			before, rest, found = rest.Cut(secret)
			b.Write(before)
			if found {
				b.WriteAt(rest, r.Hole("${…}"))
			}
		}
		t = b.Text()
	}
	return t
}
