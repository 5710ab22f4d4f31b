// Renders each Go template on standard input with each set of data.
package main

import (
	"encoding/json"
	"os"
	"strings"
	"text/template"
)

func main() {
	var given struct {
		Texts []string
		Data  []map[string]any
	}
	must(json.NewDecoder(os.Stdin).Decode(&given))
	results := make([][]string, len(given.Texts))
	for index, text := range given.Texts {
		for _, data := range given.Data {
			var result strings.Builder
			must(template.Must(template.New("").Parse(text)).Execute(&result, data))
			results[index] = append(results[index], result.String())
		}
	}
	must(json.NewEncoder(os.Stdout).Encode(results))
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
