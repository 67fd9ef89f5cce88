package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sys/cpu"
)

// number keeps three significant digits, or all those before the point.
func number(v float64) string {
	if v == 0 {
		return "0"
	}
	return strconv.FormatFloat(v, 'f', max(0, 2-int(math.Floor(math.Log10(math.Abs(v)*1.0005)))), 64)
}

var thousandOf = map[string]string{"ns": "µs", "µs": "ms", "ms": "s"}

func figure(v float64, unit string) string {
	for v >= 1000 && thousandOf[unit] != "" {
		v /= 1000
		unit = thousandOf[unit]
	}
	return number(v) + " " + unit
}

func markdown(results []result) string {
	var b strings.Builder
	b.WriteString("| Package | Work | marrow | Peer | Its figure | Ratio | Pure Go | Pure Go's ratio | At 10× the size |\n")
	b.WriteString("|---|---|--:|---|--:|--:|--:|--:|--:|\n")
	for _, r := range results {
		b.WriteString(markdownRow(r))
	}
	return b.String()
}

func markdownRow(r result) string {
	var theirs, ratio, pure, pureRatio, growth string
	if r.Theirs > 0 {
		theirs = figure(r.Theirs, r.Unit)
		ratio = times(r.ratio())
	}
	if r.PureOurs > 0 {
		pure = figure(r.PureOurs, r.Unit)
	}
	if r.PureTheirs > 0 {
		pureRatio = times(r.pureRatio())
	}
	if r.Growth > 0 {
		growth = times(r.Growth)
	}
	cells := []string{r.Package, r.Work, figure(r.Ours, r.Unit), r.Peer, theirs, ratio, pure, pureRatio, growth}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

func times(ratio float64) string { return number(ratio) + "×" }

// describeSetting names the machine, the compiler and the peers' versions.
func describeSetting() (string, error) {
	processor := runtime.GOARCH
	info, _ := os.ReadFile("/proc/cpuinfo") // only Linux has it
	if m := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); m != nil {
		processor = string(m[1])
	}
	has := map[bool]string{true: "yes", false: "no"}
	text := fmt.Sprintf("Machine: %s, %d cores (AVX2: %s, AVX-512: %s, VPOPCNTDQ: %s), %s, %s.\n\nVersions:",
		processor, runtime.NumCPU(), has[cpu.X86.HasAVX2], has[cpu.X86.HasAVX512BW], has[cpu.X86.HasAVX512VPOPCNTDQ],
		runtime.GOOS, runtime.Version())

	out, err := exec.Command("go", "mod", "edit", "-json").Output()
	if err != nil {
		return "", fmt.Errorf("reading go.mod: %w", err)
	}
	var mod struct {
		Require []struct {
			Path, Version string
			Indirect      bool
		}
	}
	if err := json.Unmarshal(out, &mod); err != nil {
		return "", err
	}
	notPeers := regexp.MustCompile(`/marrow$|/go-cmp$|/rapid$|/x/sys$`)
	var versions []string
	for _, m := range mod.Require {
		if !m.Indirect && !notPeers.MatchString(m.Path) {
			versions = append(versions, fmt.Sprintf(" %s %s", strings.TrimPrefix(m.Path, "github.com/"), m.Version))
		}
	}
	return text + strings.Join(versions, ",") + ".\n", nil
}
