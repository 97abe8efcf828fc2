package autoscaler

import (
	"fmt"
	"strings"

	"github.com/nodemark/nodemark/internal/fault"
	"github.com/nodemark/nodemark/nodemeta"
)

// maxTags is the limit of both AWS and Azure for one resource.
const maxTags = 50

// tagRules describes a cloud that takes one tag for each entry.
type tagRules struct {
	provider    string
	name        func(nodemeta.Key) string
	maxName     int
	ignoresCase bool
}

func (r tagRules) tags(m *nodemeta.Merged) (map[string]string, error) {
	entries := hinted(m)
	var faults fault.List
	faults.Add(m.Err(), checkOneEffect(r.provider, entries))
	if len(entries) > maxTags {
		faults.Add(fmt.Errorf("%d labels and taints need as many tags, and %s allows %d on a group; hint only those that pods select", len(entries), r.provider, maxTags))
	}
	tags, folded := map[string]string{}, map[string]nodemeta.Entry{}
	for _, e := range entries {
		name := r.name(e.Key)
		if over := len(name) - r.maxName; over > 0 {
			faults.Add(e.Forbid(fmt.Sprintf("%s allows %d characters in a tag's name; shorten the key by %d", r.provider, r.maxName, over)))
		}
		if twin, ok := folded[strings.ToLower(name)]; ok && r.ignoresCase && twin.Key.Name != e.Key.Name {
			faults.Add(e.Forbid(fmt.Sprintf("%s ignores the case of a tag's name, and %s has %s; rename one", r.provider, twin.Origin(), twin.Key)))
		}
		folded[strings.ToLower(name)], tags[name] = e, e.Value
		if e.Key.Kind == nodemeta.Taint {
			tags[name] += ":" + string(e.Key.Effect)
		}
	}
	if err := faults.Err(); err != nil {
		return nil, err
	}
	return tags, nil
}
