package bottlerocket

import (
	"github.com/pelletier/go-toml/v2"

	"github.com/nodemark/nodemark/internal/launcher"
)

// Tables are the two tables as Go values.
type Tables struct {
	Labels map[string]string   `toml:"node-labels,omitempty"`
	Taints map[string][]string `toml:"node-taints,omitempty"`
}

// Render edits user data that has only the tables, and returns them as they then are.
func (t Tables) Render(request launcher.Request) (Tables, *launcher.Edited, error) {
	file, err := toml.Marshal(map[string]map[string]Tables{"settings": {"kubernetes": t}})
	if err != nil {
		return Tables{}, nil, err
	}
	edited, err := launcher.EditValues(Launcher{}, file, request)
	if err != nil {
		return Tables{}, nil, err
	}
	return edited.Reading.(*reading).tables(), edited, nil
}

func (s *Settings) tables() Tables {
	t := Tables{Labels: map[string]string{}, Taints: map[string][]string{}}
	kubernetes := s.root.get("settings", "kubernetes")
	for _, entry := range kubernetes.get(labelsTable).without() {
		t.Labels[entry.key] = entry.text
	}
	for _, entry := range kubernetes.get(taintsTable).without() {
		for _, item := range entry.strings() {
			t.Taints[entry.key] = append(t.Taints[entry.key], item.text)
		}
	}
	return t
}
