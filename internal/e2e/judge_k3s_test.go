package e2e

import (
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	cliv1 "github.com/urfave/cli"
	cliv2 "github.com/urfave/cli/v2"
	yamlv2 "go.yaml.in/yaml/v2"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/k3s"
	"github.com/nodemark/nodemark/kubeletargs/quote"
	"github.com/nodemark/nodemark/version"
)

var k3sGrammar = grammar{
	"words": {"", "‹word›", "‹word› ‹word›", "‹word› ‹word› ‹word›", "‹word› ‹word› ‹word› ‹word›"},
	"word":  {"‹entry›", "‹entry›", "‹entry›", "‹entry›", "‹other›", "‹other›", "‹other›", "‹oddity›"},
	"entry": {
		"--node-label ‹label›", "--node-label=‹label›", "-node-label ‹label›", "--node-taint ‹taint›", "--node-taint=‹taint›",
		"--kubelet-arg max-pods=7", "--kubelet-arg=register-with-taints=‹taint›",
	},
	"other": {"--token x", "-t x", "--token=x", "--node-name n", "--docker", "--selinux=true", "--debug", "--disable-agent=false", "--disable traefik"},
	"oddity": {
		"--docker true", "--cluster-init", "--selinux false", "stray", "--", "-", "--token", "--node-name", "--node-label", "--node-labels a=b",
		"--node-taint=", "--node-taint ''", "--node-label ‹label› k§=v", "--disable-agent", "--docker=yes", "---node-label a=b", "--token --", "--help", "''",
		"--node-taint ' t§:NoSchedule'",
	},
	"label": {"k§=v", "k§=v", "k§=", "same=v§", "old=1"},
	"taint": {"t§=v:NoSchedule", "t§:NoExecute", "t§=:PreferNoSchedule"},

	"config": {"‹field›", "‹field›‹field›", "‹field›‹field›‹field›", "‹field›‹field›‹field›‹field›"},
	"field":  {"‹list›", "‹list›", "‹list›", "‹list›", "‹list›", "token: x\n", "docker: true\n", "‹odd field›"},
	"list": {
		"node-label‹plus›:\n- ‹label›\n- ‹label›\n", "node-label‹plus›: ‹label›\n", "node-taint‹plus›:\n  - '‹taint›'\n", "node-taint‹plus›: [\"‹taint›\"]\n",
		"node-taint: old:NoSchedule\n", "kubelet-arg‹plus›: [max-pods=7]\n", "kubelet-arg‹plus›:\n- register-with-taints=‹taint›\n",
	},
	"plus": {"", "+"},
	"odd field": {
		"node-label‹plus›:\n", "node-taint‹plus›:\n", "node-taint‹plus›: ''\n", "node-taint‹plus›: []\n", "node-label‹plus›: []\n", "node-taint‹plus›: [null]\n",
		"kubelet-arg‹plus›:\n", "node-labels: [a=b]\n", "disable-agent: true\n", "disable-agent: false\n", "disable-agent: yes\n", "cluster-init: true\n",
	},
}

// These are the flags of k3s that the grammar uses.
var (
	k3sLists          = []string{"node-label", "node-taint", "kubelet-arg"}
	k3sStrings        = []string{"token", "t", "node-name"}
	k3sSwitches       = []string{"docker", "selinux", "debug"}
	k3sServerSwitches = []string{"cluster-init", "disable-agent"}
)

func k3sFlags(role string) (lists, switches []string) {
	if role == "server" {
		return append(slices.Clip(k3sLists), "disable"), slices.Concat(k3sSwitches, k3sServerSwitches)
	}
	return k3sLists, k3sSwitches
}

// k3sParsed is what k3s has once its parser has run. Its lists are nil if k3s does not start.
type k3sParsed struct {
	lists    map[string][]string
	noAgent  bool
	parseErr error
}

// parseWithV1 gives each list a variable of its own, as k3s does. Asked for a list by its name,
// this parser would leave out an empty item.
func parseWithV1(role string, args []string) (parsed k3sParsed) {
	lists, switches := k3sFlags(role)
	values := make([]cliv1.StringSlice, len(lists))
	command := cliv1.Command{Name: role, Action: func(c *cliv1.Context) {
		parsed = k3sParsed{lists: map[string][]string{}, noAgent: c.Bool("disable-agent")}
		for i, name := range lists {
			parsed.lists[name] = values[i]
		}
	}}
	for i, name := range lists {
		command.Flags = append(command.Flags, cliv1.StringSliceFlag{Name: name, Value: &values[i]})
	}
	for _, name := range k3sStrings {
		command.Flags = append(command.Flags, cliv1.StringFlag{Name: name})
	}
	for _, name := range switches {
		command.Flags = append(command.Flags, cliv1.BoolFlag{Name: name})
	}
	app := &cliv1.App{Commands: []cliv1.Command{command}, Writer: io.Discard, ExitErrHandler: func(*cliv1.Context, error) {}}
	err := app.Run(append([]string{"k3s", role}, args...))
	parsed.parseErr = err
	return parsed
}

func parseWithV2(role string, args []string) (parsed k3sParsed) {
	lists, switches := k3sFlags(role)
	values := make([]cliv2.StringSlice, len(lists))
	command := &cliv2.Command{Name: role, Action: func(c *cliv2.Context) error {
		parsed = k3sParsed{lists: map[string][]string{}, noAgent: c.Bool("disable-agent")}
		for i, name := range lists {
			parsed.lists[name] = values[i].Value()
		}
		return nil
	}}
	for i, name := range lists {
		command.Flags = append(command.Flags, &cliv2.StringSliceFlag{Name: name, Destination: &values[i]})
	}
	for _, name := range k3sStrings {
		command.Flags = append(command.Flags, &cliv2.StringFlag{Name: name})
	}
	for _, name := range switches {
		command.Flags = append(command.Flags, &cliv2.BoolFlag{Name: name})
	}
	app := &cliv2.App{Commands: []*cliv2.Command{command}, Writer: io.Discard, DisableSliceFlagSeparator: true, ExitErrHandler: func(*cliv2.Context, error) {}}
	err := app.Run(append([]string{"k3s", role}, args...))
	parsed.parseErr = err
	return parsed
}

// k3sConfigFlags returns the flags that k3s makes of a config, and puts before its arguments. A
// server leaves out those that it does not know, and an agent does not.
func k3sConfigFlags(t *testing.T, role, config string) (flags []string) {
	t.Helper()
	var fields yamlv2.MapSlice
	check.NoError(t, yamlv2.Unmarshal([]byte(config), &fields))
	var names []string
	values := map[string][]string{}
	// isBlank has the keys that have no value at all, which alone gives an empty flag.
	isBlank := map[string]bool{}
	for _, field := range fields {
		name, appends := strings.CutSuffix(fmt.Sprint(field.Key), "+")
		isFirst := !slices.Contains(names, name)
		if isFirst {
			names = append(names, name)
		}
		if !appends {
			values[name] = nil
		}
		isBlank[name] = field.Value == nil && (isFirst || !appends)
		items, isList := field.Value.([]any)
		if !isList && field.Value != nil {
			items = []any{field.Value}
		}
		for _, item := range items {
			values[name] = append(values[name], fmt.Sprint(cmp.Or(item, "")))
		}
	}
	lists, switches := k3sFlags(role)
	for _, name := range names {
		if role == "server" && !slices.Contains(slices.Concat(lists, switches, k3sStrings), name) {
			continue
		}
		if isBlank[name] {
			values[name] = []string{""}
		}
		for _, value := range values[name] {
			flags = append(flags, "--"+name+"="+value)
		}
	}
	return flags
}

// ruling returns the Node of the parsed flags. The grammar has no kubelet-arg for labels.
func (p k3sParsed) ruling(v version.Minor) ruling {
	if p.lists == nil || p.noAgent {
		return ruling{refusal: fmt.Sprintf("k3s starts no kubelet (%v)", p.parseErr)}
	}
	taints := p.lists["node-taint"]
	if v.Compare(version.MustParse("1.32")) >= 0 {
		// k3s parses each item by itself, as this flag does with two.
		for _, item := range taints {
			if _, err := kubeletargs.Predict(kubeletargs.Invocation{Args: []string{"--register-with-taints=other:NoSchedule," + item}}, v); err != nil {
				return ruling{refusal: err.Error()}
			}
		}
	}
	args := []string{"--node-labels=" + strings.Join(p.lists["node-label"], ",")}
	extra := slices.DeleteFunc(slices.Clone(p.lists["kubelet-arg"]), func(arg string) bool { return arg == "" })
	if !slices.ContainsFunc(extra, func(arg string) bool { return strings.HasPrefix(arg, "register-with-taints=") }) {
		args = append(args, "--register-with-taints="+strings.Join(taints, ","))
	}
	for _, arg := range p.lists["kubelet-arg"] {
		args = append(args, "--"+strings.TrimPrefix(arg, "--"))
		if arg == "" {
			args[len(args)-1] = "--=true"
		}
	}
	node, err := kubeletargs.Predict(kubeletargs.Invocation{Args: args}, v)
	if err != nil {
		return ruling{refusal: err.Error()}
	}
	return ruling{entries: entriesOf(node.Spec)}
}

// k3sParsers has the parsers that the releases of k3s for some minors have.
var k3sParsers = map[string][]func(role string, args []string) k3sParsed{
	"1.28": {parseWithV1}, "1.31": {parseWithV1, parseWithV2}, "1.32": {parseWithV1, parseWithV2}, "1.34": {parseWithV2},
}

func TestK3sParserAgrees(t *testing.T) {
	tr := newTrial(t, true)
	eachJudgedFile(func(random *rand.Rand) {
		g := generator{random}
		minor, role := g.pick("1.28", "1.31", "1.32", "1.34", "1.34"), g.pick("server", "server", "agent")
		v := version.MustParse(minor)
		config, line := k3sGrammar.generate(random, "‹config›", nil), k3sGrammar.generate(random, "‹words›", nil)
		rule := func(role, config string, words []string) (outcomes [][]ruling) {
			for _, parse := range k3sParsers[minor] {
				outcomes = append(outcomes, []ruling{parse(role, append(k3sConfigFlags(t, role, config), words...)).ruling(v)})
			}
			return outcomes
		}
		words, err := quote.SplitShell(line)
		check.NoError(t, err)
		command := g.pick("k3s "+role, "curl -sfL https://get.k3s.io | sh -s - "+role)
		script := "#!/bin/sh\ncat >/etc/rancher/k3s/config.yaml <<'END'\n" + config + "END\n" + command + " " + line + "\n"
		tr.comparePrediction(t, "user-data", script, v, rule(role, config, words)...)

		if edited, _, err := k3s.Edit([]byte(config), check.Merged(t, judgedSource), v, kubeletargs.Options{}); err == nil {
			tr.compareEdit(t, config, string(edited), rule("server", config, nil)[0], rule("server", string(edited), nil)[0])
		}
	})
}
