package hierarchy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodemark/nodemark/nodemeta"
)

// level is one object, and the rules for its source.
type level struct {
	kind   string
	object client.Object
	// annotation holds the source. Without one, the labels under prefixes are the source.
	annotation string
	prefixes   []string
	mayLock    bool
	// rendered is true for a level that goes into bootstrap templates.
	rendered bool
}

func (l level) name() string { return l.kind + "/" + l.object.GetName() }

func (l level) source() (nodemeta.Source, error) {
	s := nodemeta.Source{Name: l.name()}
	if l.annotation == "" {
		s.Spec = nodemeta.Spec{Labels: l.object.GetLabels()}.SelectLabels(l.prefixes...)
		return s, nil
	}
	errs := l.misplaced()
	if text, ok := l.object.GetAnnotations()[l.annotation]; ok {
		var err error
		s, err = nodemeta.Decode(l.name(), []byte(text))
		errs = append(errs, err)
	}
	if s.Locked && !l.mayLock {
		errs = append(errs, l.forbid(field.NewPath("locked"), "only the Cluster may lock; drop the field, or move the entries there"))
	}
	if len(s.Spec.StartupTaints) > 0 && !l.rendered {
		errs = append(errs, l.forbid(field.NewPath("startupTaints"), "a kubelet gets them from its template, which does not see this level; move them to the MachineDeployment or the Cluster"))
	}
	return s, errors.Join(errs...)
}

// misplaced refuses annotations of ours that nothing would read, since a typing
// error in the key would otherwise remove the level's entries.
func (l level) misplaced() []error {
	var errs []error
	for _, key := range slices.Sorted(maps.Keys(l.object.GetAnnotations())) {
		copied := key == MachineDeploymentAnnotation && !l.rendered
		if strings.HasPrefix(key, Owner+"/") && key != l.annotation && !copied {
			errs = append(errs, l.forbid(field.NewPath("metadata", "annotations").Key(key),
				fmt.Sprintf("a %s has its source in %s; rename or delete this one", l.kind, l.annotation)))
		}
	}
	return errs
}

func (l level) forbid(p *field.Path, detail string) error {
	return &nodemeta.Error{Source: l.name(), Err: field.Forbidden(p, detail)}
}
