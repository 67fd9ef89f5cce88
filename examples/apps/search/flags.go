package main

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
)

// flags are those of one command, each of which has -data.
type flags struct {
	*flag.FlagSet
	dir string
}

func (c console) flags(command, operands string) *flags {
	f := &flags{FlagSet: flag.NewFlagSet(command, flag.ContinueOnError)}
	f.SetOutput(c.err)
	f.StringVar(&f.dir, "data", "", "the `folder` that holds the pages and the index")
	f.Usage = func() {
		fmt.Fprintln(c.err, strings.TrimSpace("Usage: search "+command+" -data DIR [flags] "+operands))
		f.PrintDefaults()
	}
	return f
}

// parse returns the operands, of which there must be from least to most. Flags
// may also follow them, though not a "--".
func (f *flags) parse(args []string, least, most int) (operands []string, err error) {
	for len(args) > 0 {
		err := f.Parse(args)
		if errors.Is(err, flag.ErrHelp) {
			return nil, err
		}
		if err != nil {
			return nil, errUsage
		}
		used := len(args) - f.NArg()
		literal := used > 0 && args[used-1] == "--"
		args = f.Args()
		for len(args) > 0 && (literal || !f.defines(args[0])) {
			operands = append(operands, args[0])
			args = args[1:]
		}
	}
	switch {
	case f.dir == "":
		return nil, f.misuse("-data is required")
	case len(operands) < least:
		return nil, f.misuse("too few arguments")
	case len(operands) > most:
		return nil, f.misuse(fmt.Sprintf("unexpected argument %q", operands[most]))
	}
	return operands, nil
}

func (f *flags) defines(arg string) bool {
	name, ok := strings.CutPrefix(arg, "-")
	name, _, _ = strings.Cut(strings.TrimPrefix(name, "-"), "=")
	return ok && (arg == "--" || f.Lookup(name) != nil)
}

func (f *flags) misuse(problem string) error {
	fmt.Fprintf(f.Output(), "search %s: %s\n", f.Name(), problem)
	f.Usage()
	return errUsage
}

// A byteSize is a flag such as 64MB or 1GiB.
type byteSize int64

func (s *byteSize) String() string { return humanize.Bytes(uint64(*s)) }

func (s *byteSize) Set(text string) error {
	n, err := humanize.ParseBytes(text)
	if err != nil || n == 0 || n > math.MaxInt64 {
		return errors.New("want a size such as 64MB or 1GiB")
	}
	*s = byteSize(n)
	return nil
}

// appendTo returns the setter of a flag that may be given several times.
func appendTo(list *[]string) func(string) error {
	return func(value string) error {
		*list = append(*list, value)
		return nil
	}
}
