package controller

import (
	"context"
	"fmt"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// right is one verb on one resource of the management cluster.
type right struct {
	verb, group string
	// resource is written as in a role, so a subresource follows a slash.
	resource string
}

func (r right) String() string {
	return r.verb + " " + schema.GroupResource{Group: r.group, Resource: r.resource}.String()
}

func rightsTo(group, resource string, verbs ...string) []right {
	var rights []right
	for _, verb := range verbs {
		rights = append(rights, right{verb: verb, group: group, resource: resource})
	}
	return rights
}

// rightsAtStart leaves out control planes, bootstrap configs and infrastructure objects,
// whose kinds are known only from the references to them.
func (m *management) rightsAtStart() []right {
	clusterAPI := clusterv1.GroupVersion.Group
	var optional []right
	if m.classes {
		optional = append(optional, rightsTo(clusterAPI, "clusterclasses", "list", "watch")...)
	}
	if m.pools {
		optional = append(optional, rightsTo(clusterAPI, "machinepools", "list", "watch", "patch")...)
	}
	return slices.Concat(
		optional,
		rightsTo(clusterAPI, "clusters", "list", "watch"),
		rightsTo(clusterAPI, "machinedeployments", "list", "watch", "patch"),
		rightsTo(clusterAPI, "machinesets", "list", "watch"),
		rightsTo(clusterAPI, "machines", "list", "watch"),
		rightsTo(clusterAPI, "machines/status", "patch"),
		rightsTo(corev1.GroupName, "secrets", "get", "list", "watch"),
		rightsTo(eventsv1.GroupName, "events", "create", "patch"),
	)
}

// account asks the management cluster what the manager may do. We ask before we act,
// because an informer that is refused retries for ever, and a rollout waits for a
// condition that cannot be written.
type account struct {
	reviews authorizationclient.SelfSubjectAccessReviewInterface
	// namespace is where the rights are needed. It is empty for all namespaces.
	namespace string
}

func newAccount(mgr manager.Manager, namespace string) (account, error) {
	// The manager's own client would need the reviews in its scheme.
	api, err := authorizationclient.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return account{}, err
	}
	return account{reviews: api.SelfSubjectAccessReviews(), namespace: namespace}, nil
}

// require returns an error that names each of the rights which the account lacks.
func (a account) require(ctx context.Context, rights []right) error {
	var missing []string
	for _, r := range rights {
		resource, subresource, _ := strings.Cut(r.resource, "/")
		question := &authorizationv1.SelfSubjectAccessReview{}
		question.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
			Namespace: a.namespace, Verb: r.verb, Group: r.group, Resource: resource, Subresource: subresource,
		}
		answer, err := a.reviews.Create(ctx, question, metav1.CreateOptions{})
		if err != nil {
			return fmt.Errorf("asking the management cluster whether the controller may %s: %w", r, err)
		}
		if !answer.Status.Allowed {
			missing = append(missing, r.String())
		}
	}
	if len(missing) == 0 {
		return nil
	}
	scope := "all namespaces"
	if a.namespace != "" {
		scope = "the namespace " + a.namespace
	}
	return fmt.Errorf("the controller's account lacks these rights in %s of the management cluster: %s; add them to its role",
		scope, strings.Join(missing, ", "))
}
