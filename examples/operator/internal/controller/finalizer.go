package controller

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/nodemark/nodemark/examples/operator/api/v1alpha1"
)

// SetFinalizer returns the profile with the operator's finalizer or without it, and writes
// that if it is a change. It does not modify its argument.
func SetFinalizer(ctx context.Context, api client.Writer, profile *v1alpha1.NodeProfile, wanted bool) (*v1alpha1.NodeProfile, error) {
	if controllerutil.ContainsFinalizer(profile, v1alpha1.Finalizer) == wanted {
		return profile, nil
	}
	updated := profile.DeepCopy()
	if wanted {
		controllerutil.AddFinalizer(updated, v1alpha1.Finalizer)
	} else {
		controllerutil.RemoveFinalizer(updated, v1alpha1.Finalizer)
	}
	if err := api.Patch(ctx, updated, client.MergeFromWithOptions(profile, client.MergeFromWithOptimisticLock{})); err != nil {
		return profile, fmt.Errorf("writing the finalizer of NodeProfile/%s: %w", profile.Name, err)
	}
	return updated, nil
}

// isOutdated reports whether a write failed because the cache is behind. Catching up
// causes another Reconcile.
func isOutdated(err error) bool { return apierrors.IsConflict(err) || apierrors.IsNotFound(err) }
