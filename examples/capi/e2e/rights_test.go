package e2e

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// testMissingRights starts the program as users who each have the shipped role in
// one namespace, less some of its rights.
func (w *world) testMissingRights(t *testing.T) {
	const namespace = "rights"
	must(t, w.management.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}))
	for i, tc := range []struct {
		// without has the rights that the user lacks, each as a verb and a resource.
		without []string
		want    string
	}{
		{[]string{"patch machines/status"}, "patch machines/status.cluster.x-k8s.io"},
		{[]string{"patch machinedeployments"}, "patch machinedeployments.cluster.x-k8s.io"},
		{[]string{"patch machinepools"}, "patch machinepools.cluster.x-k8s.io"},
		{[]string{"list clusterclasses", "watch machinepools"}, "list clusterclasses.cluster.x-k8s.io, watch machinepools.cluster.x-k8s.io"},
		{[]string{"get secrets", "create events"}, "get secrets, create events.events.k8s.io"},
	} {
		user := fmt.Sprint("user-", i)
		w.grantShippedRole(t, namespace, user, tc.without)
		want := "in the namespace rights of the management cluster: " + tc.want + "; add them to its role"
		w.expectNoStart(t, user, want, "--namespace="+namespace)
	}

	// Rights in one namespace do not do for a controller of all namespaces.
	w.grantShippedRole(t, namespace, "local", nil)
	w.expectNoStart(t, "local", "in all namespaces of the management cluster: list clusterclasses.cluster.x-k8s.io, ")
}

// grantShippedRole returns when the API server's authorizer knows of the grant.
func (w *world) grantShippedRole(t *testing.T, namespace, user string, without []string) {
	t.Helper()
	shipped := &rbacv1.ClusterRole{}
	must(t, w.management.Get(t.Context(), client.ObjectKey{Name: "nodemark"}, shipped))
	role := &rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: user}}
	for _, rule := range shipped.Rules {
		for _, resource := range rule.Resources {
			lacked := func(verb string) bool { return slices.Contains(without, verb+" "+resource) }
			verbs := slices.DeleteFunc(slices.Clone(rule.Verbs), lacked)
			if len(verbs) > 0 {
				role.Rules = append(role.Rules, rbacv1.PolicyRule{APIGroups: rule.APIGroups, Resources: []string{resource}, Verbs: verbs})
			}
		}
	}
	must(t, w.management.Create(t.Context(), role))
	must(t, w.management.Create(t.Context(), &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: user},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: user},
		Subjects:   []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: user}},
	}))
	eventually(t, func() error {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: user, ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: namespace, Verb: "list", Resource: "secrets"},
		}}
		must(t, w.management.Create(t.Context(), review))
		if !review.Status.Allowed {
			return fmt.Errorf("%s does not have its role", user)
		}
		return nil
	})
}

// expectNoStart expects the program to exit with 1 and a message that contains want.
func (w *world) expectNoStart(t *testing.T, user, want string, flags ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	flags = append(flags, "--kubeconfig="+w.managementLab.Kubeconfig(t, user), "--leader-elect=false")
	cmd := exec.CommandContext(ctx, "capi", flags...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(out), want) {
		t.Errorf("as %s, the program ended with %v and printed:\n%s\nwant exit status 1 and %q", user, err, out, want)
	}
}
