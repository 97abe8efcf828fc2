package eksscript

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/launcher"
	"github.com/nodemark/nodemark/internal/launcher/eks"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/internal/userdata"
)

// part is a part of the user data that the machine runs, or all of it.
type part struct {
	userdata.Part
	blob userdata.Blob
	// content is its body, decoded.
	content text.Text
	// doc is set if it is a cloud-config, whose strings are the scripts.
	doc     *document.File
	scripts []heldScript
}

// heldScript is a script with the string of a cloud-config that holds it, if one does.
type heldScript struct {
	*script
	holder *yaml.Node
}

const cloudConfigHeader = "#cloud-config"

// partsOf returns the parts that are run, in order. The error is a [finding.Finding].
func partsOf(file launcher.File) ([]*part, error) {
	message := userdata.Parse(file.Text)
	if !message.IsMultipart() {
		return []*part{{Part: userdata.Part{Body: file.Text}, content: file.Text}}, nil
	}
	leaves, err := file.Budget.Leaves(message)
	if err != nil {
		return nil, err
	}
	var parts []*part
	for _, leaf := range leaves {
		body, err := leaf.Content()
		if err != nil {
			return nil, err
		}
		blob, err := file.Budget.Open(body)
		if err != nil {
			return nil, err
		}
		if isRun(leaf.Type, blob.Content.String()) {
			parts = append(parts, &part{Part: leaf, blob: blob, content: blob.Content})
		}
	}
	return parts, nil
}

// isRun reports whether cloud-init runs a part. It tells that of plain text by its first line.
func isRun(mediaType, content string) bool {
	if mediaType == "" || mediaType == "text/plain" {
		return strings.HasPrefix(content, "#!") || strings.HasPrefix(content, "#cloud-")
	}
	return strings.HasPrefix(mediaType, "text/x-shellscript") || mediaType == "text/cloud-boothook" || mediaType == "text/cloud-config"
}

// scriptName returns where the part first names one of the two boot scripts, or empty text.
func (p *part) scriptName() text.Text {
	return eks.FindInCode(p.content, "bootstrap.sh", eks.WindowsName)
}

// findScripts finds the scripts of the part that may call a boot script, and their calls.
func (p *part) findScripts() error {
	if eks.FindInCode(p.content, "bootstrap", eks.WindowsName).Len() == 0 {
		return nil
	}
	if p.Type != "text/cloud-config" && !strings.HasPrefix(p.content.String(), cloudConfigHeader) {
		return p.addScript(p.content, nil)
	}
	var err error
	p.doc, err = document.Read(p.content, document.Templated)
	if err != nil || len(p.doc.Roots) == 0 {
		return err
	}
	root := p.doc.Roots[0]
	holders := slices.Concat(document.Items(document.Get(root, "bootcmd")), document.Items(document.Get(root, "runcmd")))
	for _, file := range document.Items(document.Get(root, "write_files")) {
		if content := document.Get(file, "content"); strings.HasPrefix(document.Text(content), "#!") {
			holders = append(holders, content)
		}
	}
	for _, holder := range holders {
		if slices.ContainsFunc(document.Items(holder), func(word *yaml.Node) bool { return strings.Contains(word.Value, eks.BootstrapPath) }) {
			return finding.Refuse(p.doc.Place(holder), "this call of bootstrap.sh is a list of words", "write it as one string")
		}
		if !strings.Contains(document.Text(holder), "bootstrap") {
			continue
		}
		if err := p.addScript(p.doc.Text(holder), holder); err != nil {
			return err
		}
	}
	return nil
}

func (p *part) addScript(source text.Text, holder *yaml.Node) error {
	find := shellCalls
	if eks.FindInCode(source, eks.WindowsName).Len() > 0 {
		find = windowsCalls
	}
	calls, err := find(source)
	p.scripts = append(p.scripts, heldScript{&script{source, calls}, holder})
	return err
}

// body returns the part's body with a new text for each script, in the encodings that it came in.
func (p *part) body(texts []string) (string, error) {
	if slices.EqualFunc(p.scripts, texts, func(s heldScript, written string) bool { return s.text.String() == written }) {
		return p.Body.String(), nil
	}
	if p.doc == nil {
		return p.Encode(p.blob.Encode(texts[0])), nil
	}
	editor := p.doc.Edit()
	for i, s := range p.scripts {
		if texts[i] != s.text.String() {
			written := document.String(texts[i])
			written.Style = s.holder.Style
			editor.Set(s.holder, written)
		}
	}
	data, err := editor.Bytes()
	return p.Encode(p.blob.Encode(string(data))), err
}
