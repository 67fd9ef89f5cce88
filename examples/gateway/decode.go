package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

const knownFields = "an application has name, key, limit, allow, deny; a limit has kind, requests, per, burst"

var kindWords = map[string]string{"struct": "an object in { }", "slice": "a list in [ ]", "string": "a string", "int": "a whole number"}

// decode reads the JSON strictly, since a misspelt or second "deny" would drop
// rules, and gives the line of each mistake.
func decode(data []byte) (config, error) {
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	switch {
	case !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0: // UTF-16 is full of zeros
		return config{}, errors.New("not UTF-8 text; save it as UTF-8")
	case len(bytes.TrimSpace(data)) == 0:
		return config{}, errors.New("the file is empty")
	}
	atOffset := func(offset int64, err error) error {
		return fmt.Errorf("line %d: %w", 1+bytes.Count(data[:max(offset-1, 0)], []byte("\n")), err)
	}

	// Unlike a Decoder, Unmarshal minds what follows the first value.
	var syntax *json.SyntaxError
	if err := json.Unmarshal(data, new(json.RawMessage)); errors.As(err, &syntax) {
		return config{}, atOffset(syntax.Offset, fmt.Errorf("not valid JSON: %w", err))
	}

	fields := fieldScanner{json.NewDecoder(bytes.NewReader(data)), map[string][]int64{}}
	fields.UseNumber()
	if err := fields.scan(); err != nil {
		return config{}, atOffset(fields.InputOffset(), err)
	}

	var c config
	d := json.NewDecoder(bytes.NewReader(data))
	d.DisallowUnknownFields()
	err := d.Decode(&c)
	var mismatch *json.UnmarshalTypeError
	switch {
	case err == nil:
		return c, nil
	case errors.As(err, &mismatch):
		where, want := cmp.Or(mismatch.Field, "the file"), kindWords[mismatch.Type.Kind().String()]
		return config{}, atOffset(mismatch.Offset, fmt.Errorf("%s: expected %s, found %s", where, want, mismatch.Value))
	}
	// The error for an unknown field has no offset, only the name in its text.
	quoted, unknown := strings.CutPrefix(err.Error(), "json: unknown field ")
	if !unknown {
		return config{}, err
	}
	err = fmt.Errorf("unknown field %s; %s", quoted, knownFields)
	if offsets := fields.offsets[quoted]; len(offsets) == 1 {
		return config{}, atOffset(offsets[0], err)
	}
	return config{}, err
}

// A fieldScanner finds the fields of valid JSON.
type fieldScanner struct {
	*json.Decoder
	offsets map[string][]int64 // by quoted name
}

// scan reads one value, and refuses an object that has a field twice, in any
// case: encoding/json would keep the last.
func (s fieldScanner) scan() error {
	open, err := s.Token()
	if _, nested := open.(json.Delim); err != nil || !nested {
		return err
	}
	seen := map[string]bool{}
	for s.More() {
		if open == json.Delim('{') {
			token, err := s.Token()
			if err != nil {
				return err
			}
			name, _ := token.(string)
			folded, quoted := strings.ToLower(strings.ToUpper(name)), strconv.Quote(name)
			if seen[folded] {
				return fmt.Errorf("duplicate field %s", quoted)
			}
			seen[folded] = true
			s.offsets[quoted] = append(s.offsets[quoted], s.InputOffset())
		}
		if err := s.scan(); err != nil {
			return err
		}
	}
	_, err = s.Token()
	return err
}
