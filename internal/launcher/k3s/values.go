package k3s

import (
	"encoding/json"

	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/launcher"
)

// Lists are the three lists as Go values.
type Lists struct {
	NodeLabel  []string `json:"node-label,omitempty"`
	NodeTaint  []string `json:"node-taint,omitempty"`
	KubeletArg []string `json:"kubelet-arg,omitempty"`
}

// Render edits a config that has only the lists, and returns them as they then are.
func (l Lists) Render(request launcher.Request) (Lists, *launcher.Edited, error) {
	if err := request.CheckUTF8(argKey, l.KubeletArg); err != nil {
		return Lists{}, nil, err
	}
	file, _ := json.Marshal(l) // Strings always marshal.
	edited, err := launcher.EditValues(Launcher{}, file, request)
	if err != nil {
		return Lists{}, nil, err
	}
	items := map[string][]string{}
	for _, each := range edited.Reading.(*reading).config.lists {
		items[each.name] = append(items[each.name], kubelet.Strings(each.items)...)
	}
	return Lists{items[labelKey], items[taintKey], items[argKey]}, edited, nil
}
