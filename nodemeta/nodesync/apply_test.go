package nodesync

import (
	"context"
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemark/nodemark/internal/testing/check"
)

var (
	errStale  = apierrors.NewConflict(corev1.Resource("nodes"), "n", errors.New("stale"))
	errDenied = apierrors.NewForbidden(corev1.Resource("nodes"), "n", errors.New("denied"))
)

// server holds one Node, and checks resourceVersions as an API server does.
type server struct {
	t           *testing.T
	node        *corev1.Node
	patches     int
	beforePatch func() error
}

func (s *server) Get(context.Context, string, metav1.GetOptions) (*corev1.Node, error) {
	if s.node == nil {
		return nil, apierrors.NewNotFound(corev1.Resource("nodes"), "n")
	}
	return s.node.DeepCopy(), nil
}

func (s *server) Patch(_ context.Context, _ string, pt types.PatchType, data []byte, o metav1.PatchOptions, _ ...string) (*corev1.Node, error) {
	check.Equal(s.t, len(o.FieldManager) <= 128, true)
	check.Equal(s.t, pt == types.JSONPatchType, s.patches == maxAttempts)
	if s.patches++; s.beforePatch != nil {
		if err := s.beforePatch(); err != nil {
			return nil, err
		}
	}
	if !strings.Contains(string(data), `"resourceVersion":"`+s.node.ResourceVersion+`"`) {
		return nil, errStale
	}
	s.node = patched(s.t, s.node, data)
	s.node.ResourceVersion += "1"
	return s.node, nil
}

func TestApplyPlansAgainAfterAnotherWriter(t *testing.T) {
	s := &server{t: t, node: newNode(t, "")}
	s.beforePatch = func() error {
		s.node.Spec.Taints, s.node.ResourceVersion, s.beforePatch = check.Taints(t, "theirs:NoSchedule"), "2", nil
		return nil
	}
	for range 2 {
		_, err := Apply(t.Context(), s, "n", check.Merged(t, "taints: ours:NoSchedule"), Options{Owner: strings.Repeat("a", 222)})
		check.NoError(t, err)
		check.Equal(t, content(s.node), "theirs:NoSchedule ours:NoSchedule")
		check.Equal(t, s.patches, 2)
	}
}

func TestApplyIncomplete(t *testing.T) {
	s := &server{t: t, node: newNode(t, "")}
	p, err := Apply(t.Context(), s, "n", check.Merged(t, "labels: a,"+role), Options{Owner: us, AsNode: true})
	check.Equal(t, errors.Is(err, ErrIncomplete), true)
	check.Error(t, err, `node "n"`, role)
	check.Equal(t, conflicts(p)+"; "+content(s.node), role+" NeedsPrivilege; a=")
	check.Equal(t, s.patches, 1)
}

func TestApplyStops(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, tc := range []struct {
		answer  func() error
		want    error
		patches int
	}{
		{func() error { return errDenied }, errDenied, 1},
		{func() error { return errStale }, errStale, maxAttempts + 1},
		{func() error { cancel(); return errStale }, context.Canceled, 1},
		{nil, context.Canceled, 0},
	} {
		s := &server{t: t, node: newNode(t, ""), beforePatch: tc.answer}
		p, err := Apply(ctx, s, "n", check.Merged(t, "labels: a"), Options{Owner: us})
		if p != nil || !errors.Is(err, tc.want) || s.patches != tc.patches {
			t.Errorf("got %v and %v after %d patches, want %v after %d", p, err, s.patches, tc.want, tc.patches)
		}
	}
}

func TestApplyRefuses(t *testing.T) {
	want, o := check.Merged(t), Options{Owner: us}
	_, err := Apply(t.Context(), &server{}, "n", want, o)
	check.Equal(t, apierrors.IsNotFound(err), true)
	_, err = Apply(t.Context(), &server{node: &corev1.Node{}}, "n", want, o)
	check.Error(t, err, "resourceVersion")
	_, err = Apply(t.Context(), nil, "n", want, o)
	check.Error(t, err, "client is nil")
}
