package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/boot"
)

// TestBootAgreesWithSystemd has a real systemd run generated units with drop-ins and
// environment files. Package boot reads each as a root, and as a script that writes it.
func TestBootAgreesWithSystemd(t *testing.T) {
	t.Parallel()
	lab.Sandbox(t, func(t *testing.T) {
		r, trials := newArgvRecorder(t), make([]bootTrial, *bootRandom)
		for i := range trials {
			dir := r.path(fmt.Sprint("t", i))
			trial, files, root := &trials[i], newBootWriter(i).machine(dir), fstest.MapFS{}
			trial.standIn = dir + "/kubelet"
			writeStandIn(t, trial.standIn)
			// Each trial's unit needs a name of its own, in the manager's own directories.
			forManager := strings.NewReplacer("/etc/systemd/system", r.path("units"), "/usr/lib/systemd/system", r.path("vendor"), "kubelet.service", fmt.Sprintf("t%d.service", i))
			for _, path := range slices.Sorted(maps.Keys(files)) {
				writeWithParents(t, forManager.Replace(path), files[path])
				root[path[1:]] = &fstest.MapFile{Data: []byte(files[path])}
				trial.input += fmt.Sprintf("cat >%s <<'END'\n%s\nEND\n", path, files[path])
			}
			report, err := boot.PredictFS(root, bootOptions)
			check.NoError(t, err)
			trial.reports = append(trial.reports, report)
			// A script cannot say that a file is absent, and loses its carriage returns.
			if files[dir+"/a.env"] != "" && !strings.Contains(trial.input, "\r") {
				report, err = boot.Predict("user-data", []byte(trial.input), bootOptions)
				check.NoError(t, err)
				trial.reports = append(trial.reports, report)
			}
		}
		if out, err := serviceManager(t, r, len(trials)).CombinedOutput(); err != nil {
			t.Fatalf("systemd: %v\n%s", err, out)
		}
		check.NoError(t, syscall.Unmount("/sys/fs/cgroup", 0))
		compareTrials(t, trials)
	})
}

// machine returns a kubelet's unit, drop-ins and environment files by their paths. The
// program and the environment files are in dir.
func (w *bootWriter) machine(dir string) map[string]string {
	settings := func() string { return w.some(3, "\n", func() string { return w.setting(dir) }) + "\n" }
	start := func() string {
		return "ExecStart=" + w.one("", "", "-", "+") + dir + "/kubelet " + w.some(4, w.one(" ", " \\\n  ", " \\\n# --node-labels=no\n\t"), w.argument) + "\n"
	}
	const unit = "/systemd/system/kubelet.service"
	files := map[string]string{
		"/usr/lib" + unit: unitHeader + serviceHeader + "Environment=A= B= V=v\n" + settings() + start() + settings(),
	}
	if w.IntN(5) == 0 {
		files["/etc"+unit] = unitHeader + serviceHeader + settings() + start()
	}
	for range w.IntN(4) {
		content := w.one("[Service]\n", "[Service]\n", "[Service]\n", "# why\n\n[Service]\n", "[Unit]\n", "") + settings()
		if w.IntN(4) == 0 {
			content += "[Service]\nExecStart=\n" + start()
		}
		files[w.one("/etc", "/usr/lib")+unit+".d/"+w.one("10-a.conf", "9-b.conf", "Z.conf", "z.conf", "y.txt")] = content
	}
	for _, name := range []string{"/a.env", "/b.env"} {
		if w.IntN(8) > 0 {
			files[dir+name] = w.some(3, "\n", w.assignment) + "\n"
		}
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		switch w.IntN(16) {
		case 0:
			files[path] = strings.ReplaceAll(files[path], "\n", "\r\n")
		case 1:
			files[path] = "\ufeff" + files[path]
		}
	}
	return files
}

func (w *bootWriter) argument() string {
	return w.one(w.flags(), w.flags(), "$A", "$A", "$B", "$B", `"$A"`, "--node-labels=k§=${V}", `"--node-labels=k§=a${V}z"`,
		`--node-labels="k§=v,"'k§=\x76'`, `--node-labels=k§=\166\u0076`, "--eviction-hard=nodefs.available<1%%")
}

func (w *bootWriter) setting(dir string) string {
	name := w.one("A", "B")
	return w.one(
		fmt.Sprintf(`Environment="%s=%s"`, name, w.flags()),
		fmt.Sprintf(`Environment=%s="%s %s" V=v§`, name, w.flags(), w.flags()),
		fmt.Sprintf(" Environment = '%s=%s \\\n; why\n  %s'", name, w.flags(), w.flags()),
		fmt.Sprintf(`Environment='%s=--node-labels="k§=v,k§=v"\t--v=2'`, name),
		fmt.Sprintf(`Environment=%s=--v=2 %s`, name, w.flags()),
		fmt.Sprintf(`Environment=V=v§ "%s=%s`, name, w.flags()),
		fmt.Sprintf(`Environment=V=v§ X=\q "%s=%s"`, name, w.flags()),
		"EnvironmentFile="+dir+"/a.env", "EnvironmentFile=-"+dir+"/b.env", "EnvironmentFile=-"+dir+"/*.env",
		w.one("Environment=", "EnvironmentFile=", "UnsetEnvironment="+name, "UnsetEnvironment=V=v", "#Environment=A=--node-labels=no"),
	)
}

func (w *bootWriter) assignment() string {
	name := w.one("A", "B")
	return w.one(
		name+"="+w.flags(), name+`="`+w.flags()+`"`, " "+name+" = '"+w.flags()+"' ", name+"=", "V=v§",
		name+"="+w.flags()+" \\\n  "+w.flags(), name+`="`+w.flags()+"\n"+w.flags()+`"`, name+`="--node-labels=\"k§=v\""`,
		name+`=--node-labels="k§=v,k§=v" --v=2`, "export "+name+"="+w.flags(), "# "+name+"="+w.flags(),
	)
}
