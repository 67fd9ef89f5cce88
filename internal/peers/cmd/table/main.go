// Table measures marrow beside its peers and prints the result as Markdown. Run
// it in internal/peers, on a machine that is otherwise idle:
//
//	go run ./cmd/table              every row
//	go run ./cmd/table -run bloom   the rows whose package or work matches
//	go run ./cmd/table -write       also update docs/performance.md, the chart and the README
//
// With -json it prints a line of JSON for each row instead, which -from reads.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
)

const (
	page   = "../../docs/performance.md"
	readme = "../../README.md"
	image  = "../../docs/speed.svg"
)

var (
	filter = flag.String("run", "", "measure only the rows whose \"package: work\" matches this `regexp`")
	write  = flag.Bool("write", false, "put the table in "+page+", the chart in "+image+" and the headlines in "+readme)
	asJSON = flag.Bool("json", false, "print JSON Lines")
	from   = flag.String("from", "", "take the results from this `file` of JSON Lines")
	vector = flag.Bool("vector", false, "measure only the rows that run assembly, and only as this program was built")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "table:", err)
		os.Exit(1)
	}
}

func run() error {
	if *write && (*filter != "" || *asJSON || *vector) {
		return errors.New("-write needs the whole table: leave out -run, -json and -vector")
	}
	results, err := gather()
	if err != nil {
		return err
	}
	if *asJSON {
		for _, r := range results {
			if err := json.NewEncoder(os.Stdout).Encode(r); err != nil {
				return err
			}
		}
		return nil
	}
	setting, err := describeSetting()
	if err != nil {
		return err
	}
	text := markdown(results) + "\n" + setting
	fmt.Print(text)
	if !*write {
		return nil
	}
	summary, err := headlines(results, headlineJobs)
	if err != nil {
		return err
	}
	return errors.Join(splice(page, text), splice(readme, summary), os.WriteFile(image, []byte(chart(results)), 0o644))
}

func gather() ([]result, error) {
	if *from != "" {
		text, err := os.ReadFile(*from)
		if err != nil {
			return nil, err
		}
		return decode(string(text))
	}
	pattern, err := regexp.Compile(*filter)
	if err != nil {
		return nil, err
	}
	return measureAll(pattern, *vector)
}

func decode(text string) ([]result, error) {
	var results []result
	for decoder := json.NewDecoder(strings.NewReader(text)); ; {
		var r result
		if err := decoder.Decode(&r); errors.Is(err, io.EOF) {
			return results, nil
		} else if err != nil {
			return nil, err
		}
		results = append(results, r)
	}
}

// splice replaces what stands between the two marks in a file.
func splice(path, text string) error {
	const begin, end = "<!-- begin table -->\n", "<!-- end table -->"
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	before, rest, _ := strings.Cut(string(old), begin)
	_, after, found := strings.Cut(rest, end)
	if !found {
		return fmt.Errorf("%s lacks %q or %q", path, begin, end)
	}
	return os.WriteFile(path, []byte(before+begin+text+end+after), 0o644)
}
