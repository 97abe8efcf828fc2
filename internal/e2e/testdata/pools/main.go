// Command pool-recorder asks a provisioner's own functions what they make of each file of a list
// of cases, and rewrites that list. ../../record-pools builds it with one of the files beside this one.
package main

import (
	"encoding/json"
	"log"
	"os"
	"strings"
)

type recorded struct {
	File    string `json:"file"`
	Refusal string `json:"refusal,omitempty"`
	// Labels and Taints are the pool's, as the provisioner has read them.
	Labels map[string]string `json:"labels,omitempty"`
	Taints []string          `json:"taints,omitempty"`
	// UserData is what a machine gets, where that holds no script of the provisioner's own.
	UserData string `json:"userData,omitempty"`
}

func main() {
	data, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	var cases []recorded
	if err := json.Unmarshal(data, &cases); err != nil {
		log.Fatal(err)
	}
	var lines []string
	for _, c := range cases {
		answer, err := ask([]byte(c.File))
		if err != nil {
			answer = recorded{Refusal: err.Error()[:min(100, len(err.Error()))]}
		}
		answer.File = c.File
		line, _ := json.Marshal(answer) // Strings always marshal.
		lines = append(lines, string(line))
	}
	if err := os.WriteFile(os.Args[1], []byte("[\n"+strings.Join(lines, ",\n")+"\n]\n"), 0o644); err != nil {
		log.Fatal(err)
	}
}
