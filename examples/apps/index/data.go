package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/marrow/marrow/examples/internal/table"
)

const (
	maxRows     = 50_000_000
	maxValues   = 1000
	maxKeyBytes = 32_000 // bbolt's limit, rounded down
)

// A dataset is the table to index. A row is known by its position.
type dataset struct {
	keys   []string
	column []uint16 // each row's index into values
	values []string
}

func load(o options) (*dataset, error) {
	switch {
	case (o.key == "") != (o.column == ""):
		return nil, errors.New("give both -key and -column, or neither")
	case o.key != "" && o.columns != "":
		return nil, errors.New("give -columns, or -key and -column, but not both")
	case o.file != "":
		return read(o)
	case o.key != "" || o.columns != "":
		return nil, errors.New("-columns, -key and -column need -file")
	case o.rows < 1 || o.rows > maxRows:
		return nil, fmt.Errorf("-rows %d is not from 1 to %d", o.rows, maxRows)
	}
	d := &dataset{values: []string{"new", "paid", "packed", "shipped", "delivered", "returned", "refunded", "lost"}}
	r := rand.New(rand.NewPCG(1, 1))
	for _, id := range r.Perm(o.rows) {
		d.keys = append(d.keys, fmt.Sprintf("order-%010d", id))
		d.column = append(d.column, uint16(r.IntN(len(d.values))))
	}
	return d, nil
}

var columns = []table.Column{
	{Names: "key id sku code name"},
	{Names: "category group type kind class status country value", Kind: table.Category, MayBeEmpty: true},
}

func read(o options) (*dataset, error) {
	format := table.Format{Columns: columns, Chosen: o.columns}
	if o.key != "" {
		format.Chosen = quote(o.key) + "," + quote(o.column)
	}
	d := new(dataset)
	lines, codes := map[string]int{}, map[string]uint16{}
	headed := false
	err := format.ReadFile(o.file, func(row table.Row) error {
		key, value := row.ID(0), row.ID(1)
		code, known := codes[value]
		switch {
		case lines[key] > 0:
			return fmt.Errorf("the key %.40q is on line %d too; -columns chooses the key and the category", key, lines[key])
		case len(key) > maxKeyBytes:
			return fmt.Errorf("the key is longer than %d bytes", maxKeyBytes)
		case len(d.keys) == maxRows:
			return fmt.Errorf("more than %d rows", maxRows)
		case !known && len(codes) == maxValues:
			return fmt.Errorf("the column has more than %d values; -columns chooses the key and the category", maxValues)
		case !known:
			code = uint16(len(codes))
			codes[value] = code
			d.values = append(d.values, value)
		}
		headed = row.Heading(0) != ""
		lines[key] = row.Line
		d.keys = append(d.keys, key)
		d.column = append(d.column, code)
		return nil
	})
	if err == nil && !headed && format.Chosen == "" && d.startsWithHeader() {
		err = fmt.Errorf("%s:%d: %.40q, %.40q looks like a header or a title, but names no key and category; "+
			"name them with -columns, or give -columns 1,2 if it is data", o.file, lines[d.keys[0]], d.keys[0], d.values[0])
	}
	return d, err
}

// quote writes a name as a field of CSV.
func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// startsWithHeader reports whether the first row is unlike the others. Any two
// words are a valid row, so nothing else gives away a title, or a header of unknown names.
func (d *dataset) startsWithHeader() bool {
	isWords := func(key string) bool { return strings.Contains(key, " ") || !strings.ContainsAny(key, "0123456789") }
	if len(d.keys) == 1 || !isWords(d.keys[0]) || slices.Contains(d.column[1:], d.column[0]) {
		return false
	}
	otherKeysAreCodes := !slices.ContainsFunc(d.keys[1:], isWords)
	otherValuesRepeat := len(d.keys) > 4*len(d.values)
	standsAlone := d.values[0] == "" // as a spreadsheet saves a title
	return otherKeysAreCodes || otherValuesRepeat || standsAlone
}

// inKeyOrder returns the rows sorted by their keys.
func inKeyOrder(keys []string) []entry {
	entries := make([]entry, len(keys))
	for row, key := range keys {
		entries[row] = entry{key, uint32(row)}
	}
	slices.SortFunc(entries, compareEntries)
	return entries
}
