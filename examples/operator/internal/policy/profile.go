// Package policy decides what a set of NodeProfiles wants on each Node. It does
// no I/O, so the sync, the status and a dry run all ask the same code.
package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodemark/nodemark/examples/operator/api/v1alpha1"
	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodesync"
)

// Profile is a valid spec of a NodeProfile. It is never modified.
type Profile struct {
	Name string
	Spec *v1alpha1.NodeProfileSpec

	source     string
	selector   labels.Selector
	nodeNames  sets.Set[string]
	reads      []string
	statements []statement
}

// statement is what a profile says of one key.
type statement struct {
	nodemeta.Entry
	remove bool
	by     *Profile
	// yields is set in a merge, on a statement that any trusted profile's outranks.
	yields bool
}

func (s statement) agrees(other statement) bool {
	return s.remove == other.remove && s.Value == other.Value
}

func (s statement) String() string {
	if s.remove {
		return "the removal of " + s.Key.String()
	}
	return s.Entry.String()
}

// Compile checks a spec for an operator that syncs with the given options. The
// error joins the faults, in a stable order. The spec must not be modified later.
func Compile(name string, spec *v1alpha1.NodeProfileSpec, o nodesync.Options) (*Profile, error) {
	object := &v1alpha1.NodeProfile{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: *spec}
	var faults []error
	for _, fault := range object.Validate() {
		faults = append(faults, fault)
	}
	if len(faults) > 0 {
		slices.SortFunc(faults, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
		return nil, errors.Join(faults...)
	}
	merged, err := nodemeta.Merge(object.Source())
	if err != nil {
		return nil, err
	}
	// A spec that no plan accepts, such as one that sets the gate, would otherwise
	// fail the sync of every other profile on its Nodes.
	if _, err := nodesync.NewPlan(&corev1.Node{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "1"}}, merged, o); err != nil {
		return nil, err
	}

	p := &Profile{Name: name, Spec: spec, source: object.Source().Name, selector: labels.Nothing()}
	for e := range merged.All() {
		p.statements = append(p.statements, statement{Entry: e, by: p})
	}
	for e := range merged.Removals() {
		p.statements = append(p.statements, statement{Entry: e, remove: true, by: p})
	}
	if spec.Selector != nil {
		if err := p.compileSelector(spec.Selector, o.Owner); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// Await returns a profile with no entries that selects the Nodes which a spec that is not in
// force may be meant for. If its selector has a fault, that is every Node.
func Await(spec *v1alpha1.NodeProfileSpec, o nodesync.Options) *Profile {
	p, err := Compile("", &v1alpha1.NodeProfileSpec{Selector: spec.Selector}, o)
	if err != nil {
		return &Profile{selector: labels.Everything()}
	}
	return p
}

func (p *Profile) compileSelector(s *v1alpha1.NodeSelector, owner string) (err error) {
	p.selector, err = metav1.LabelSelectorAsSelector(&s.LabelSelector)
	if err != nil {
		return fmt.Errorf("spec.selector: %w", err)
	}
	if s.NodeNames != nil {
		p.nodeNames = sets.New(s.NodeNames...)
	}
	// The requirements are sorted by key.
	requirements, _ := p.selector.Requirements()
	for _, r := range requirements {
		p.reads = append(p.reads, r.Key())
	}
	p.reads = slices.Compact(p.reads)
	for _, key := range p.reads {
		if key == owner+keys.SealSuffix || strings.HasPrefix(key, owner+keys.ClaimInfix) {
			return fmt.Errorf("spec.selector: the label %s is the operator's own seal or claim, which it must be free to change; select on another label", key)
		}
	}
	return nil
}

// Selects reports whether the profile applies to the Node. A nil Profile selects none.
func (p *Profile) Selects(node *corev1.Node) bool {
	return p != nil && (p.nodeNames == nil || p.nodeNames.Has(node.Name)) && p.selector.Matches(labels.Set(node.Labels))
}

// Entries returns what the profile sets, as it is among [Member.Governs]. A nil Profile has none.
func (p *Profile) Entries() sets.Set[string] {
	entries := sets.New[string]()
	if p == nil {
		return entries
	}
	for _, s := range p.statements {
		if !s.remove && !s.Startup {
			entries.Insert(Governed(s.Entry))
		}
	}
	return entries
}

// ownDistrust names a label of the selector that a kubelet can set, or returns "".
func (p *Profile) ownDistrust() string {
	for _, name := range p.reads {
		if !nodesync.Protected(label(name)) {
			return "a kubelet can set the label " + name
		}
	}
	return ""
}

func label(name string) nodemeta.Key { return nodemeta.Key{Kind: nodemeta.Label, Name: name} }
