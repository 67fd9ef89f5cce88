// Index answers "which index should I use?" by measuring. It builds several
// indexes over one table, checks that they agree, and prints what each costs.
//
//	go run ./index                                     200,000 generated rows
//	go run ./index -rows 2000000
//	go run ./index -file FILE                          key, category
//	go run ./index -file FILE -key sku -column colour  named by the file's header
//
// The key must be unique, and ranges follow its bytes, so 10 comes before 9. The
// other column has few values, 1,000 at most, of which one may be the empty cell.
//
// Files are UTF-8, with tabs, commas, semicolons, | or :: between the fields.
// Without a header, the key and the category are the first two columns. A header
// may put them anywhere, under names such as id and type. Choose others with
// -key and -column, or with -columns sku,colour or -columns 2,5.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"text/tabwriter"
	"time"
)

type options struct {
	file, key, column, columns string
	rows                       int
	dir                        string
	patience                   time.Duration // how long each operation is repeated
}

func main() {
	o := options{patience: 200 * time.Millisecond}
	flag.StringVar(&o.file, "file", "", "`file` of key, category (default: generated rows)")
	flag.StringVar(&o.key, "key", "", "`name` of the key in the file's header")
	flag.StringVar(&o.column, "column", "", "`name` of the column of few values in the file's header")
	flag.StringVar(&o.columns, "columns", "", "the `key,category` columns: names in the header, or positions from 1")
	flag.IntVar(&o.rows, "rows", 200_000, "`number` of rows to generate")
	flag.StringVar(&o.dir, "dir", "", "`folder` on the disk to measure (default: the temporary one)")
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "index: unexpected argument %q; name the table with -file FILE\n", flag.Arg(0))
		os.Exit(2)
	}
	if err := run(os.Stdout, o); err != nil {
		fmt.Fprintln(os.Stderr, "index:", err)
		os.Exit(1)
	}
}

func run(w io.Writer, o options) (err error) {
	data, err := load(o)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp(o.dir, "marrow-index-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	fmt.Fprintf(w, "%d rows, with %d values in the column.\n\n", len(data.keys), len(data.values))

	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "By key\tbuild\tmemory\tfile\thit\tmiss\trange of %d\tupdate\n", rangeLength)
	q := newQueries(data.keys)
	for _, kind := range keyIndexes(dir) {
		c, err := measureKeyIndex(kind, data.keys, q, o.patience)
		if err != nil {
			return fmt.Errorf("%s: %w", kind.name, err)
		}
		fmt.Fprintln(out, c.row(kind.name))
	}
	fmt.Fprintln(out, "\t\t\t\t\t\t\t\nBy column\tbuild\tmemory\tfile\thit\tmiss\tcount a range\tupdate")
	for _, kind := range columnIndexes {
		c, err := measureColumnIndex(kind, data, o.patience)
		if err != nil {
			return fmt.Errorf("%s: %w", kind.name, err)
		}
		fmt.Fprintln(out, c.row(kind.name))
	}
	if err := out.Flush(); err != nil {
		return err
	}
	_, err = fmt.Fprint(w, notes)
	return err
}

const notes = `
All indexes gave the same answers, before and after updates.

Memory leaves out the keys' own bytes, which the table holds. bbolt is loaded in
key order and read from a warm page cache, with a transaction for each call; each
of its updates waits for the disk. By column, a hit lists the first 100 rows with
a value from some row on, a miss looks for a value that no row has, and a range
counts a value in half of the rows.
`
