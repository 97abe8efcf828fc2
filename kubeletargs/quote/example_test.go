package quote_test

import (
	"fmt"

	"github.com/nodemark/nodemark/kubeletargs/quote"
)

func ExampleJoinShell() {
	text, err := quote.JoinShell([]string{"--node-labels=pool=a,tier=web", "--provider-id=metal3://{{ ds.meta_data.uuid }}"})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(text)
	// Output:
	// --node-labels=pool=a,tier=web '--provider-id=metal3://{{ ds.meta_data.uuid }}'
}

func ExampleJoinExecStart_placeholders() {
	fmt.Println(quote.JoinExecStart([]string{"--node-labels=host=%H,zone=$ZONE", "--root-dir=/mnt/$data"}))
	// Output:
	// "--node-labels=host=%H,zone=${ZONE}" "--root-dir=/mnt/$$data" <nil>
}

func ExampleSplitShell() {
	_, err := quote.SplitShell(`--v=2 --node-labels="zone=$ZONE"`)
	fmt.Println(err)
	// Output:
	// line 1, column 27: the value of an expansion is not known until run time; write the value, or put the word in single quotes
}

func ExampleJoinExecStart() {
	text, err := quote.JoinExecStart([]string{"--node-labels=pool=a", "--eviction-hard=nodefs.available<10%"})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(text)
	// Output:
	// --node-labels=pool=a "--eviction-hard=nodefs.available<10%%"
}

func ExampleSplitExecStart() {
	args, err := quote.SplitExecStart(`\
  --node-labels=pool=a \
# --v=4 \
  --root-dir="/mnt/fast disk"`)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("%q\n", args)
	// Output:
	// ["--node-labels=pool=a" "--root-dir=/mnt/fast disk"]
}

func ExampleJoinEnvironmentFile() {
	text, err := quote.JoinEnvironmentFile("KUBELET_EXTRA_ARGS", []string{"--node-labels=pool=a", "--root-dir=/mnt/fast disk"})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(text)
	// Output:
	// KUBELET_EXTRA_ARGS="--node-labels=pool=a '--root-dir=/mnt/fast disk'"
}

func ExampleSplitEnvironmentFile() {
	args, err := quote.SplitEnvironmentFile("NODEADM_KUBELET_ARGS", `NODEADM_KUBELET_ARGS=--node-labels="a=b,c=d" --v=2`)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("%q\n", args)
	// Output:
	// ["--node-labels=a=b,c=d" "--v=2"]
}

func ExampleJoinEnvironment() {
	text, err := quote.JoinEnvironment("KUBELET_EXTRA_ARGS", []string{"--node-labels=pool=a", "--v=2"})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(text)
	// Output:
	// Environment="KUBELET_EXTRA_ARGS=--node-labels=pool=a --v=2"
}

func ExampleSplitEnvironment() {
	args, err := quote.SplitEnvironment("KUBELET_EXTRA_ARGS", `[Service]
Environment="KUBELET_EXTRA_ARGS=--node-labels=pool=a --v=2"
Restart=always`)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("%q\n", args)
	// Output:
	// ["--node-labels=pool=a" "--v=2"]
}

func ExampleJoinPowerShell() {
	text, err := quote.JoinPowerShell([]string{"--node-labels=pool=a,tier=web", "--v=2"})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(text)
	// Output:
	// '--node-labels=pool=a,tier=web' --v=2
}

func ExampleSplitPowerShell() {
	args, err := quote.SplitPowerShell("--node-labels=pool=a,tier=web `\r\n  --root-dir='D:/fast disk'")
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("%q\n", args)
	// Output:
	// ["--node-labels=pool=a,tier=web" "--root-dir=D:/fast disk"]
}
