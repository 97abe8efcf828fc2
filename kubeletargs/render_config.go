package kubeletargs

import (
	"errors"
	"fmt"
	"slices"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/version"
)

// maxConfigTaints bounds the memory that writing a config takes. It is more than
// fit in the flag.
const maxConfigTaints = 10_000

// taintLayer returns the layer that takes the taints, or nil if the flag does.
func (r *renderer) taintLayer() *layer {
	if len(r.Taints) == 0 || !r.minor.Supports(version.ConfigTaints) {
		return nil
	}
	for _, l := range slices.Backward(r.base.layers) {
		switch {
		case l.skipped():
		case l.dropIn && !r.minor.Supports(version.MergedDropIns):
			// Such a drop-in also resets what the layers below it hold.
			return nil
		default:
			return l
		}
	}
	return nil
}

// writeLayers leaves taints in the target alone, so that no list hides another.
func (r *renderer) writeLayers(target *layer) error {
	if target != nil && len(r.Taints) > maxConfigTaints {
		return fmt.Errorf("%s: %d taints are more than the limit of %d for %s; use fewer", target, len(r.Taints), maxConfigTaints, taintsField)
	}
	var errs []error
	for _, l := range r.base.layers {
		if l.isEmpty() && !l.skipped() {
			errs = append(errs, l.set(0, "apiVersion", document.String(configAPIVersion)), l.set(0, "kind", document.String(configKind)))
		}
	}
	for _, f := range r.base.fields {
		if f.layer != target || f.ignored != "" || f.miscased() {
			errs = append(errs, f.layer.set(f.doc, f.Key.Value, nil))
		}
	}
	if target != nil {
		errs = append(errs, target.set(0, taintsField, document.Taints(r.Taints)))
	}
	for _, l := range r.base.layers {
		if l.dropIn {
			r.DropIns[l.file] = l.data
		} else {
			r.Config = l.data
		}
	}
	return errors.Join(errs...)
}
