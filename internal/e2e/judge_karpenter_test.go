package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// The class is that of EKS Auto Mode, which has no user data.
var nodePoolGrammar = grammar{
	"file": {"apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {name: p}\nspec:\n‹stray›  template:\n    metadata:\n      labels:\n        k§: v\n‹label›‹label›" +
		"    spec:\n      nodeClassRef: {group: eks.amazonaws.com, kind: NodeClass, name: c}\n      requirements: []\n‹taints›‹startup›"},
	"stray": {"", "", "", "", "", "", "", "", "  labels: {a: b}\n", "  taints: [‹taint›]\n"},
	"label": {"", "", "        k§: v\n", "        k§: ''\n", "        example.com/k§: '1'\n", "        same: v§\n", "        ‹key›: v\n", "        k§: ‹value›\n"},
	"key": {
		"node-role.kubernetes.io/a", "node.kubernetes.io/a", "node-restriction.kubernetes.io/a", "a.node.kubernetes.io/b", "kubernetes.io/hostname", "kubernetes.io/arch",
		"topology.kubernetes.io/zone", "k8s.io/a", "kops.k8s.io/a", "myk8s.io/a", "karpenter.sh/a", "karpenter.sh/nodepool", "karpenter.sh/capacity-type",
		"a.karpenter.sh/b", "karpenter.k8s.aws/a", "karpenter.k8s.aws/instance-family", "a/b/c", "a b", "7",
	},
	"value":    {"", "~", "true", "yes", "1", "1.10", "a b", "-a", "[a]", "{a: b}", "'true'", strings.Repeat("a", 64)},
	"taints":   {"", "      taints: [‹taint›]\n", "      taints: [‹taint›]\n", "      taints: [‹taint›, ‹taint›]\n", "      taints: [‹taint›]\n", "      ‹odd list›\n"},
	"startup":  {"", "", "", "      startupTaints: [‹taint›]\n"},
	"odd list": {"taints:", "taints: {t: NoSchedule}", "taints: ‹taint›", "taint: [‹taint›]", "Taints: [‹taint›]", "labels: {a: b}"},
	"taint":    {"{key: t§, effect: NoSchedule}", "{key: t§, value: v, effect: NoExecute}", "{key: same, effect: PreferNoSchedule}", "{key: t§, effect: NoSchedule}", "‹odd taint›"},
	"odd taint": {
		"{key: t§, value: '', effect: NoSchedule}", "{key: t§, value: , effect: NoSchedule}", "{key: t§, value: true, effect: NoSchedule}", "{key: t§, value: a/b, effect: NoSchedule}",
		"{key: t§}", "{effect: NoSchedule}", "{key: t§, effect: NO_SCHEDULE}", "{key: t§, Value: v, effect: NoSchedule}", "{key: t§, operator: Equal, effect: NoSchedule}", "'t§:NoSchedule'",
	},
}

// TestNodePoolCRDsAgree gives generated NodePools to an API server that has Karpenter's CRD, once for each release.
func TestNodePoolCRDsAgree(t *testing.T) {
	lab.Sandbox(t, func(t *testing.T) {
		crds, err := filepath.Glob(filepath.Join(lab.KarpenterCRDs(), "*.yaml"))
		check.NoError(t, err)
		if len(crds) < 2 {
			t.Fatal("run internal/e2e/install-schemas")
		}
		client := lab.StartCluster(t).Admin().Discovery().RESTClient()
		var groups []string
		for i, crd := range crds {
			groups = append(groups, fmt.Sprintf("release%d.example.com", i))
			installNodePools(t, client, crd, groups[i])
		}
		tr := newTrial(t, false)
		eachJudgedFile(func(random *rand.Rand) {
			file := nodePoolGrammar.generate(random, "‹file›", nil)
			var outcomes [][]ruling
			for _, group := range groups {
				outcomes = append(outcomes, []ruling{ruleOnNodePool(t, client, group, file)})
			}
			tr.comparePrediction(t, "pool.yaml", file, version.MustParse("1.34"), outcomes...)
		})
	})
}

func post(t *testing.T, client rest.Interface, path, manifest string, dryRun bool) ([]byte, error) {
	t.Helper()
	body, err := yaml.YAMLToJSON([]byte(manifest))
	check.NoError(t, err)
	request := client.Post().AbsPath(path).SetHeader("Content-Type", "application/json").Body(body)
	if dryRun {
		request = request.Param("dryRun", "All")
	}
	return request.DoRaw(t.Context())
}

// installNodePools installs a CRD under another group, so that one server can have several releases.
func installNodePools(t *testing.T, client rest.Interface, file, group string) {
	t.Helper()
	crd, err := os.ReadFile(file)
	check.NoError(t, err)
	renamed := strings.NewReplacer("name: nodepools.karpenter.sh", "name: nodepools."+group, "group: karpenter.sh", "group: "+group).Replace(string(crd))
	// The conversion of 1.0 needs a webhook, and only v1 is asked for.
	renamed, _, _ = strings.Cut(renamed, "\n  conversion:")
	out, err := post(t, client, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", renamed, false)
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	check.NoError(t, wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		return client.Get().AbsPath("/apis", group, "v1/nodepools").Do(ctx).Error() == nil, nil
	}))
}

func ruleOnNodePool(t *testing.T, client rest.Interface, group, file string) ruling {
	t.Helper()
	out, err := post(t, client, "/apis/"+group+"/v1/nodepools", strings.Replace(file, "karpenter.sh/v1", group+"/v1", 1), true)
	if err != nil {
		return ruling{refusal: string(out)}
	}
	var stored struct {
		Spec struct {
			Template struct {
				Metadata struct{ Labels map[string]string }
				Spec     struct{ Taints, StartupTaints []corev1.Taint }
			}
		}
	}
	check.NoError(t, json.Unmarshal(out, &stored))
	template := stored.Spec.Template
	spec := nodemeta.Spec{Labels: template.Metadata.Labels, StartupTaints: slices.Concat(template.Spec.Taints, template.Spec.StartupTaints)}
	// Karpenter's controller makes no machine of a NodePool whose entries no Node can have.
	if errs := nodemeta.Validate(spec, nil); len(errs) > 0 {
		return ruling{refusal: errs.ToAggregate().Error()}
	}
	return ruling{entries: entriesOf(spec)}
}
