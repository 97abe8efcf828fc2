package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodemark/nodemark/examples/operator/api/v1alpha1"
	"github.com/nodemark/nodemark/examples/operator/internal/controller"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodesync"
)

const prunePageSize = 250

// prune takes the operator's records off every Node and its finalizer off every profile.
func prune(ctx context.Context, out io.Writer, api client.Client, s settings) error {
	if err := checkStopped(ctx, api, s.namespace); err != nil {
		return err
	}
	var errs []error
	pruned := 0
	for page := (&corev1.NodeList{}); ; {
		if err := api.List(ctx, page, client.Limit(prunePageSize), client.Continue(page.Continue)); err != nil {
			return fmt.Errorf("listing Nodes: %w", err)
		}
		for i := range page.Items {
			written, err := pruneNode(ctx, api, &page.Items[i], s)
			if err != nil {
				errs = append(errs, fmt.Errorf("pruning Node/%s: %w", page.Items[i].Name, err))
			} else if written {
				pruned++
			}
		}
		if page.Continue == "" {
			break
		}
	}

	var profiles v1alpha1.NodeProfileList
	if err := api.List(ctx, &profiles, client.InNamespace(s.namespace)); err != nil && !meta.IsNoMatchError(err) {
		errs = append(errs, fmt.Errorf("listing NodeProfiles: %w", err))
	}
	for i := range profiles.Items {
		_, err := controller.SetFinalizer(ctx, api, &profiles.Items[i], false)
		errs = append(errs, client.IgnoreNotFound(err))
	}
	_, err := fmt.Fprintf(out, "pruned the records of %s from %d Nodes\n", s.sync.Owner, pruned)
	return errors.Join(append(errs, err)...)
}

// checkStopped refuses to work beside an operator, which would write its records again.
func checkStopped(ctx context.Context, api client.Reader, namespace string) error {
	var lease coordinationv1.Lease
	if err := api.Get(ctx, client.ObjectKey{Namespace: namespace, Name: leaseName}, &lease); err != nil {
		return client.IgnoreNotFound(err)
	}
	holder, renewed := ptr.Deref(lease.Spec.HolderIdentity, ""), lease.Spec.RenewTime
	if holder != "" && renewed != nil && time.Since(renewed.Time) < leaseDuration {
		return fmt.Errorf("the operator is running as %s, and would write its records again; stop it first", holder)
	}
	return nil
}

func pruneNode(ctx context.Context, api client.Client, node *corev1.Node, s settings) (written bool, err error) {
	// send leaves the Node as the API server has it after the write.
	send := func(plan *nodesync.Plan, err error) error {
		if plan.Patch() == nil {
			return err
		}
		written = true
		return api.Patch(ctx, node, client.RawPatch(types.MergePatchType, plan.Patch()))
	}
	nothing, _ := nodemeta.Merge() // No sources have no faults.
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if written {
			if err := api.Get(ctx, client.ObjectKeyFromObject(node), node); err != nil {
				return err
			}
		}
		if s.removeEntries && len(nodesync.Claims(node)[s.sync.Owner]) > 0 {
			plan, err := nodesync.NewPlan(node, nothing, nodesync.Options{Owner: s.sync.Owner})
			if err := send(plan, err); err != nil {
				return err
			}
			if conflicts := plan.Conflicts(); len(conflicts) > 0 {
				return errors.New(conflicts[0].String())
			}
		}
		return send(nodesync.Release(node, s.sync.Owner))
	})
	return written, client.IgnoreNotFound(err)
}
