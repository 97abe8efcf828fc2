package hierarchy_test

import "testing"

// Users have stored objects with these names, so none of them may change.
func TestNamesOfTheDefaultOwner(t *testing.T) {
	for want, got := range map[string]string{
		"nodemark.example.com":                    defaultOwner.String(),
		"nodemark.example.com/cluster-class":      defaultOwner.ClusterClassAnnotation(),
		"nodemark.example.com/cluster":            defaultOwner.ClusterAnnotation(),
		"nodemark.example.com/workers":            defaultOwner.WorkersAnnotation(),
		"nodemark.example.com/control-plane":      defaultOwner.ControlPlaneAnnotation(),
		"nodemark.example.com/machine-pool":       defaultOwner.MachinePoolAnnotation(),
		"nodemark.example.com/machine-deployment": defaultOwner.MachineDeploymentAnnotation(),
		"nodemark.example.com/machine-set":        defaultOwner.MachineSetAnnotation(),
		"nodemark.example.com/machine":            defaultOwner.MachineAnnotation(),
		"nodemark.example.com/registered":         defaultOwner.RegisteredAnnotation(),
		"nodemark.example.com/NodeMetadataReady":  defaultOwner.ReadyCondition(),
		"nodemark.example.com/NodeMetadataInSync": defaultOwner.InSyncCondition(),

		"startup-taint.cluster-autoscaler.kubernetes.io/nodemark.example.com": defaultOwner.Gate().Key,
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
