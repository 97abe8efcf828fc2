package k0s_test

import (
	"slices"
	"strings"
	"testing"

	. "github.com/nodemark/nodemark/internal/testing/boottest"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/boot"
)

const (
	worker     = "k0s install worker --token-file /" + Secret + " "
	controller = "k0s install controller --enable-worker "
	registered = "node.k0sproject.io/role=control-plane"
	roles      = "node-role.kubernetes.io/control-plane=true," + registered
	roleTaint  = "node-role.kubernetes.io/control-plane=:NoSchedule"
	oldTaint   = "node-role.kubernetes.io/master=:NoSchedule"
	token      = "H4sIAAAAAAAC/" + Secret + "=="
	fails      = "k0s@1 fails [error Invalid@1]"
)

var workerRows = []Row{
	{Name: "lists add up", File: worker + "--labels a=1,b=0 --labels=b=2 --taints t=v:NoSchedule --taints=u:NoExecute --taints=",
		Want: "k0s@1 joins a=1,b=2 t=v:NoSchedule,u=:NoExecute"},
	{Name: "nothing", File: "sudo /usr/local/bin/k0s --debug worker " + token, Want: "k0s@1 joins"},
	{Name: "each entry has its line", File: Lines(worker+`\`, `--labels a=_ \`, "--taints t:NoSchedule,\\", "t:NoSchedule"),
		Want: "k0s@1 fails [error Invalid@2, error Invalid@4]"},
	{Name: "a restricted label", File: worker + "--labels node-role.kubernetes.io/worker=", Want: fails},
	{Name: "an unknown effect", File: worker + "--taints a:NoSchedule,b:Never", Want: fails, Says: []string{"item 2 of --taints"}},
	{Name: "a removal", File: worker + "--taints a:NoSchedule-", Want: fails},
	{Name: "a key alone", File: worker + "--taints a", Want: fails, Says: []string{"effect"}},
	{Name: "a token for taints", File: "k0s worker --taints " + token, Want: fails},
	{Name: "a flag for labels", File: "k0s worker --labels --token-file=/" + Secret, Want: fails},
	{Name: "the cloud's taint", File: worker + "--enable-cloud-provider", Want: "k0s@1 joins " + CloudTaint},
	{Name: "the cloud's taint twice", File: worker + "--enable-cloud-provider --taints " + CloudTaint, Want: fails},
	{Name: "the cloud turned off again", File: worker + "--enable-cloud-provider --kubelet-extra-args=--cloud-provider=", Want: "k0s@1 joins"},
	{Name: "placeholders", File: worker + "--labels a=1,z=$(cat " + Secret + ") --taints t:NoSchedule,u=${V}:NoExecute,${MORE}",
		Want: "k0s@1 unknown a=1 t=:NoSchedule [note Unresolved@1, note Unresolved@1, note Unresolved@1]", Says: []string{"u=${V}:NoExecute", "${MORE}"}},
	{Name: "more flags", File: worker + "--labels a=1 $FLAGS", Want: "k0s@1 unknown a=1 [note Unresolved@1]"},
	{Name: "a profile", File: worker + "--profile gpu --labels a=1", Want: "k0s@1 unknown a=1 [note Unresolved@1]", Says: []string{"worker profile"}},
	{Name: "the default profile", File: worker + "--profile=default", Want: "k0s@1 joins"},
	{Name: "a list with blanks", File: "k0s worker --labels a=1 b=2", Want: "k0s@1 unknown a=1 [note Unresolved@1]"},
	{Name: "quotes", File: worker + `--labels '"a=1,b=2"'`, Want: "k0s@1 unknown a=1,b=2 [note Unresolved@1]"},
	{Name: "a kubelet's flag", File: worker + "--node-labels=a=1", Want: "k0s@1 unknown [note Unresolved@1]; [note Unread@1]"},
	{Name: "a controller's flag", File: worker + "--no-taints", Want: "k0s@1 unknown [note Unresolved@1]"},
	{Name: "no value", File: worker + "--labels", Want: "k0s@1 unknown [note Unresolved@1]; [note Unread@1]"},
	{Name: "a role", File: worker + "--labels node.k0sproject.io/role=edge", Want: "k0s@1 unknown node.k0sproject.io/role=edge [note Unresolved@1]"},
	{Name: "a condition", File: Lines("if a; then", worker+"--labels a=1", "else", worker+"--labels b=2", "fi"),
		Want: "k0s@2 unknown maybe a=1,b=2 [note Unresolved@2, note Unresolved@4]"},
	{Name: "other commands", File: Lines("k0s start", "k0s token create --role worker", "k0s worker --help", "k0s", "docker run k0s", "echo k0s worker")},
	{Name: "another program's flag", File: "gcloud compute instances create --labels a=1"},
	{Name: "k0sctl", File: Lines("apiVersion: k0sctl.k0sproject.io/v1beta1", "installFlags: [--labels=a=1]"), Want: "[note Unread@2]"},
}

var extraRows = []Row{
	{Name: "beside the lists", File: worker + "--labels a=1 --kubelet-extra-args '--v=2 --register-with-taints=t:NoSchedule'",
		Want: "k0s@1 joins a=1 t=:NoSchedule"},
	{Name: "labels replace labels", File: worker + "--labels a=1 --kubelet-extra-args=--node-labels=b=2", Want: "k0s@1 joins b=2 [error Lost@1]"},
	{Name: "taints replace taints", File: worker + "--taints a:NoSchedule --kubelet-extra-args=--register-with-taints=b:NoSchedule",
		Want: "k0s@1 joins b=:NoSchedule [error Lost@1]"},
	{Name: "the last of a name", File: worker + "--kubelet-extra-args '--node-labels=a=1 --node-labels=b=2'", Want: "k0s@1 joins b=2 [error Lost@1]"},
	{Name: "the last of the flags", File: worker + "--kubelet-extra-args=--node-labels=a=1 --kubelet-extra-args=--v=2", Want: "k0s@1 joins [error Lost@1]"},
	{Name: "a value after a blank", File: worker + "--kubelet-extra-args '--node-labels a=1'", Want: fails},
	{Name: "a placeholder", File: worker + `--kubelet-extra-args "$ARGS --node-labels=a=1"`, Want: "k0s@1 unknown a=1 [note Unresolved@1]"},
	{Name: "another config", Want: "k0s@6 joins c=:NoSchedule [error Lost@6]", File: Lines(
		HereDocument("/c", ConfigHeader, "registerWithTaints: [{key: c, effect: NoSchedule}]"),
		worker+"--taints a:NoSchedule --kubelet-extra-args=--config=/c")},
	{Name: "another config before 1.24", Minor: "1.23", Want: "k0s@5 joins a=:NoSchedule",
		File: Lines(HereDocument("/c", ConfigHeader), worker+"--taints a:NoSchedule --kubelet-extra-args=--config=/c")},
	{Name: "a drop-in", Want: "k0s@6 joins c=:NoSchedule [error Lost@6]", File: Lines(
		HereDocument("/d/1.conf", ConfigHeader, "registerWithTaints: [{key: c, effect: NoSchedule}]"),
		worker+"--taints a:NoSchedule --kubelet-extra-args=--config-dir=/d")},
}

var controllerRows = []Row{
	{Name: "with a worker", File: controller + "--labels a=1 --taints t:NoExecute", Want: "k0s@1 joins a=1," + roles + " t=:NoExecute," + roleTaint},
	{Name: "before 1.33", File: controller, Minor: "1.32", Want: "k0s@1 joins " + roles + " " + oldTaint},
	{Name: "the old taint on a worker", File: worker + "--taints " + oldTaint, Want: "k0s@1 joins " + oldTaint + " [warning DeprecatedKey@1]"},
	{Name: "before 1.24", File: controller, Minor: "1.23", Want: "k0s@1 joins " + roles + " " + oldTaint},
	{Name: "before 1.23", File: controller + "--no-taints", Minor: "1.22", Want: "k0s@1 unknown " + roles + " [note Unresolved@1]"},
	{Name: "no taints", File: controller + "--no-taints --taints t:NoExecute", Want: "k0s@1 joins " + roles + " t=:NoExecute"},
	{Name: "single", File: "k0s server --single", Want: "k0s@1 joins " + roles},
	{Name: "its taint twice", File: controller + "--taints " + roleTaint, Want: fails},
	{Name: "its role wins", File: "k0s controller --single --labels node.k0sproject.io/role=a", Want: "k0s@1 joins " + roles},
	{Name: "extra flags replace its own", File: controller + "--kubelet-extra-args '--node-labels=a=1 --register-with-taints='", Want: "k0s@1 joins a=1"},
	{Name: "no component for roles", File: "k0s controller --single --disable-components=helm,node-role", Want: "k0s@1 joins " + registered},
	{Name: "another controller may have it", File: controller + "--no-taints --disable-components node-role",
		Want: "k0s@1 unknown " + registered + " [note Unresolved@1]"},
	{Name: "a switch that is a placeholder", File: "k0s controller --single=$S", Want: "k0s@1 unknown " + roles + " [note Unresolved@1]"},
	{Name: "no worker", File: Lines("k0s install controller --enable-worker=false", "k0s controller --single --init-only")},
	{Name: "labels for no worker", File: "k0s install controller --labels a=1 --taints=t:NoSchedule", Want: "[error Lost@1, error Lost@1]"},
	{Name: "perhaps a worker", File: "k0s install controller --labels a=1 $FLAGS", Want: "[note Unread@1]"},
	{Name: "a worker under a condition", File: Lines("W=", "if a; then W=--enable-worker; else b --labels; fi", "k0s controller --labels a=1 $W"),
		Want: "k0s@3 unknown maybe a=1,node-role.kubernetes.io/control-plane=true,node.k0sproject.io/role=control-plane node-role.kubernetes.io/control-plane=:NoSchedule [note Unresolved@3]; [note Unread@2, warning Lost@3]"},
}

var placeRows = []Row{
	{Name: "a unit as k0s installs it", Want: "k0s@2 joins a=1 t=:NoSchedule",
		File: Lines("[Service]", `ExecStart=/usr/local/bin/k0s worker --kubelet-extra-args=--v=2\x20--node-labels=a=1 --taints=t:NoSchedule`)},
	{Name: "cloud-config", File: Lines("#cloud-config", "runcmd:", "- "+worker+"--labels a=1", "- k0s start"), Want: "k0s@3 joins a=1"},
	{Name: "the installer's version", Minor: "guess", Want: "k0s@2 joins " + roles + " " + oldTaint,
		File: Lines("curl -sSf https://get.k0s.sh | sudo K0S_VERSION=v1.30.2+k0s.0 sh", controller)},
	{Name: "a download's version", Minor: "guess", Want: "k0s@2 joins " + roles + " " + oldTaint,
		File: Lines("wget https://github.com/k0sproject/k0s/releases/download/v1.31.1%2Bk0s.1/k0s", controller)},
	{Name: "an image's version", Minor: "guess", Want: "k0s@1 joins " + roles + " " + oldTaint,
		File: "docker run -d --name k0s -h a docker.io/k0sproject/k0s:v1.32.4-k0s.0 k0s controller --enable-worker"},
	{Name: "no version", Minor: "guess", File: controller, Want: "k0s@1 joins " + roles + " " + roleTaint},
}

func TestWorker(t *testing.T)     { CheckRows(t, workerRows) }
func TestExtraArgs(t *testing.T)  { CheckRows(t, extraRows) }
func TestController(t *testing.T) { CheckRows(t, controllerRows) }
func TestPlaces(t *testing.T)     { CheckRows(t, placeRows) }

func TestRoot(t *testing.T) {
	report, err := boot.PredictFS(RootOf(map[string]string{
		"/etc/systemd/system/k0sworker.service": Lines("[Service]", "EnvironmentFile=/e", "ExecStart=/usr/local/bin/k0s worker $ARGS"),
		"/e":                                    "ARGS=--labels=a=1",
	}), boot.Options{})
	check.NoError(t, err)
	Row{Want: "k0s@3 joins a=1"}.Check(t, report)
}

func TestTaintsHaveALimit(t *testing.T) {
	_, err := boot.Predict("f.sh", []byte(worker+"--taints "+strings.Repeat("a,", 20_000)), boot.Options{})
	check.Error(t, err, "more work than the limit")
}

func FuzzK0s(f *testing.F) {
	f.Add("k0s\rinstall worker --t")
	FuzzLauncher(f, slices.Concat(workerRows, extraRows, controllerRows, placeRows))
}
