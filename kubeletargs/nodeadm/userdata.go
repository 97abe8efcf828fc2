package nodeadm

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/document"
)

const (
	mediaType  = "application/node.eks.aws"
	apiVersion = "node.eks.aws/v1alpha1"
	kind       = "NodeConfig"
)

// nodeConfig is one NodeConfig, and its place in the user data.
type nodeConfig struct {
	start, end int
	// flags has the items of spec.kubelet.flags, and config is spec.kubelet.config.
	flags  []*yaml.Node
	config *yaml.Node
}

// findConfigs returns the NodeConfigs of user data that is one of them, or a
// MIME message.
func findConfigs(userData []byte) ([]nodeConfig, error) {
	configs, err := locate(userData)
	if err != nil {
		return nil, fmt.Errorf("the MIME message is damaged (%w); check its boundary lines, the last of which ends in --", err)
	}
	if len(configs) == 0 {
		return nil, fmt.Errorf("no part of the MIME message has the Content-Type %s; add one", mediaType)
	}
	var errs []error
	for i := range configs {
		c := &configs[i]
		if err := c.parse(userData[c.start:c.end]); err != nil {
			line, detail := document.Locate(err)
			errs = append(errs, &document.Error{Line: max(line, 1) + bytes.Count(userData[:c.start], []byte("\n")), Detail: detail})
		}
	}
	return configs, errors.Join(errs...)
}

func locate(userData []byte) ([]nodeConfig, error) {
	whole := []nodeConfig{{end: len(userData)}}
	message, err := mail.ReadMessage(bytes.NewReader(userData))
	if err != nil {
		return whole, nil //nolint:nilerr // What is not MIME is a NodeConfig.
	}
	media, params, _ := mime.ParseMediaType(message.Header.Get("Content-Type"))
	if !strings.HasPrefix(media, "multipart/") {
		return whole, nil
	}
	var configs []nodeConfig
	parts, end := multipart.NewReader(message.Body, params["boundary"]), 0
	for {
		part, err := parts.NextRawPart()
		if err == io.EOF { //nolint:errorlint // A wrapped EOF is a message that was cut short.
			return configs, nil
		} else if err != nil {
			return nil, err
		}
		body, err := io.ReadAll(part)
		if err != nil {
			return nil, err
		}
		// A raw part is a slice of the message, and the parts come in order.
		start := end + bytes.Index(userData[end:], body)
		end = start + len(body)
		if media, _, _ := mime.ParseMediaType(part.Header.Get("Content-Type")); media == mediaType {
			configs = append(configs, nodeConfig{start: start, end: end})
		}
	}
}

func (c *nodeConfig) parse(text []byte) error {
	roots, err := document.Parse(text)
	if err != nil {
		return err
	}
	if len(roots) > 1 {
		return &document.Error{Line: roots[1].Line, Detail: "a second document starts here, and nodeadm reads only the first; give each NodeConfig a MIME part of its own"}
	}
	if len(roots) == 0 || document.Text(document.Get(roots[0], "kind")) != kind || !strings.HasPrefix(document.Text(document.Get(roots[0], "apiVersion")), "node.eks.aws/") {
		return fmt.Errorf("this is not a NodeConfig; begin it with %q and %q, and undo any base64 or gzip", "apiVersion: "+apiVersion, "kind: "+kind)
	}
	spec := document.Get(roots[0], "spec")
	kubelet := document.Get(spec, "kubelet")
	c.config = document.Get(kubelet, "config")
	for _, n := range []*yaml.Node{spec, kubelet, c.config} {
		if !document.IsNull(n) && !document.IsMapping(n) {
			return &document.Error{Line: n.Line, Detail: "spec, spec.kubelet and spec.kubelet.config must be maps; check the indentation"}
		}
	}
	flags := document.Get(kubelet, "flags")
	if !document.IsNull(flags) && !document.IsSequence(flags) {
		return &document.Error{Line: flags.Line, Detail: "spec.kubelet.flags must be a list; put a dash before each flag"}
	}
	c.flags = document.Items(flags)
	for _, item := range c.flags {
		if !document.IsScalar(item) {
			return &document.Error{Line: item.Line, Detail: "a flag must be one string; put it in quotes"}
		}
	}
	return nil
}
