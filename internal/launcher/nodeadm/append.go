package nodeadm

import (
	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/launcher"
	"github.com/nodemark/nodemark/internal/text"
)

const generatedName = "generated NodeConfig"

// appender edits a NodeConfig that will follow the user's data in one message.
type appender struct {
	Launcher
	user text.Text
}

func (a appender) Read(file launcher.File, request launcher.Request) (launcher.Reading, []finding.Finding) {
	r := newReading(file, request)
	r.reader.Resealed = true
	r.user = r.reader.ReadAny(a.user)
	r.before = append(r.before, r.user.Configs...)
	r.parts = r.user.Others
	return r.read(file)
}

// Append edits a NodeConfig, and returns it as the last part of a message with the user's data.
func Append(user text.Text, nodeConfig []byte, request launcher.Request) (*launcher.Edited, error) {
	request.Name = generatedName
	edited, err := launcher.EditFile(appender{user: user}, generatedName, nodeConfig, request)
	if err != nil {
		return nil, err
	}
	theirs := edited.Base.(*reading).user
	message := theirs.Append(string(edited.Data))
	check := Reader{Templated: request.Templated}
	configs := check.Read(text.File(user.Place().File, message)).Configs
	if check.Findings.Failed() || len(configs) != len(theirs.Configs)+1 {
		return nil, edge.Err(finding.Fault(text.Place{File: generatedName}, "it cannot be a part of the MIME message",
			"pass one NodeConfig in YAML or JSON, with no line that is the message's boundary"))
	}
	edited.Data = []byte(message)
	return edited, nil
}
