package main

import (
	"strings"

	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/kubeletargs/kubeadm"
	"github.com/nodemark/nodemark/nodemeta"
)

// The library's messages name no option, since they speak to whoever wrote the label.
// These tables have the flags of this command that bear on each code.
var (
	errorFlags = map[nodemeta.ErrorCode]string{
		kubeletargs.Unregistrable:  "-defer",
		kubeletargs.InvalidOptions: "-h for what each flag needs",
		boot.UnknownLauncher:       "-format",
	}
	warningFlags = map[nodemeta.WarningCode]string{
		kubeletargs.ShadowedInBase: "-keep-registered",
		kubeletargs.UnseenConfig:   "-config, or with -edit -before and -after",
		kubeadm.LongArgument:       "-cluster-api and -defer",
	}
)

// errorText returns a line for each fault.
func errorText(err error) string {
	var text strings.Builder
	for _, fault := range nodemeta.Errors(err) {
		text.WriteString(line(fault.Error(), errorFlags[fault.Code]))
	}
	return text.String()
}

// warningText returns a line for each warning.
func warningText(warnings []nodemeta.Warning) string {
	var text strings.Builder
	for _, w := range warnings {
		text.WriteString(line("warning: "+w.Message, warningFlags[w.Code]))
	}
	return text.String()
}

func line(message, flags string) string {
	if flags != "" {
		message += " (see " + flags + ")"
	}
	return message + "\n"
}

// printableLines keeps each line of text from acting in a terminal or a CI log.
func printableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i := range lines {
		lines[i] = nodemeta.Printable(lines[i])
	}
	return strings.Join(lines, "\n")
}
