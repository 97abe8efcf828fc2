package laws

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/testing/check"
)

// entries has the value of each label by its key, and of each taint by key:Effect.
type entries map[string]string

// node is what the oracle makes of a file.
type node struct {
	// first is what the Node registers with, and final what it has once the launcher
	// has finished.
	first, final entries
	// meant also has what a later list hides, unless an empty one clears it.
	meant entries
	// rivals has other values that would do for those of meant.
	rivals []entries
	// mayReturn has hidden entries that an edit may bring back, or leave out.
	mayReturn entries
	// others has the kubelet's other flags.
	others []string
	// torn says that the launcher is given two values for one key, which an edit must mend.
	torn bool
	// ungated says that an option keeps the gate off this Node.
	ungated bool
	// cloud says whether the kubelet adds the cloud provider's taint, which first and final lack then.
	cloud cloudRole
	// limited says that Cluster API's limits hold for the lengths beside it.
	limited                   bool
	longestValue, longestList int
}

type cloudRole int

const (
	addsNot cloudRole = iota
	adds
	mayAdd
)

// quoted is a string of YAML, which a number or a boolean is not.
type quoted string

func (q *quoted) UnmarshalYAML(n *yaml.Node) error {
	if n.Tag != "!!str" {
		return fmt.Errorf("line %d: %s is no string", n.Line, n.Value)
	}
	*q = quoted(n.Value)
	return nil
}

func cutTaint(item string) (key, value, effect string) {
	item, effect, _ = strings.Cut(item, ":")
	key, value, _ = strings.Cut(item, "=")
	return key, value, effect
}

func labelsOf(items ...string) entries {
	e := entries{}
	for _, item := range items {
		key, value, _ := strings.Cut(item, "=")
		e[key] = value
	}
	return e
}

// taintsOf fails the test for a list with which no Node joins.
func taintsOf(t *testing.T, items ...string) entries {
	t.Helper()
	e := entries{}
	for _, item := range items {
		key, value, effect := cutTaint(item)
		if _, twice := e[key+":"+effect]; twice || effect == "" {
			t.Errorf("a kubelet refuses the taints %q", items)
		}
		e[key+":"+effect] = value
	}
	return e
}

func items(list string) []string {
	if list == "" {
		return nil
	}
	return strings.Split(list, ",")
}

type taintObject struct{ Key, Value, Effect quoted }

func objectsOf(t *testing.T, objects []taintObject) entries {
	t.Helper()
	var items []string
	for _, o := range objects {
		items = append(items, string(o.Key+"="+o.Value+":"+o.Effect))
	}
	return taintsOf(t, items...)
}

func union(all ...entries) entries {
	sum := entries{}
	for _, e := range all {
		maps.Copy(sum, e)
	}
	return sum
}

// runKubelet adds up the flags of labels, and takes the last list of taints. Flags come
// after the lists of the config, which a kubelet before 1.23 does not read, nor one that is
// given another directory.
func runKubelet(t *testing.T, s *scene, config []entries, flags []string) node {
	t.Helper()
	var n node
	labels, lists, readsConfig := entries{}, slices.Clone(config), s.minor != "1.22"
	for _, flag := range flags {
		switch name, value, _ := strings.Cut(strings.TrimPrefix(flag, "--"), "="); strings.ReplaceAll(name, "_", "-") {
		case "node-labels", "node-labels+":
			maps.Copy(labels, labelsOf(items(value)...))
		case "register-with-taints":
			lists = append(lists, taintsOf(t, items(value)...))
		case "cloud-provider":
			n.cloud, n.others = map[string]cloudRole{"external": adds}[value], append(n.others, name+"="+value)
		case "config-dir":
			readsConfig, n.others = false, append(n.others, name+"="+value)
		default:
			n.others = append(n.others, name+"="+cmp.Or(value, "true"))
		}
	}
	var standing, meant entries
	for i, list := range lists {
		if i >= len(config) || readsConfig {
			standing = list
		}
		if meant = union(meant, list); len(list) == 0 {
			meant = nil
		}
	}
	n.first, n.final, n.meant = union(labels, standing), union(labels, standing), union(labels, meant)
	return n
}

// decodeAll decodes each document of a file.
func decodeAll[T any](t *testing.T, file []byte) (documents []T) {
	t.Helper()
	for decoder := yaml.NewDecoder(bytes.NewReader(file)); ; {
		var document T
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return documents
		}
		check.NoError(t, err)
		documents = append(documents, document)
	}
}
