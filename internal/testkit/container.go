package testkit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"strings"
	"sync"
	"testing"
)

// The checks here hold for every container. They take a pointer to one, and copy it
// by reflection, as an encoder's caller may and go vet would not let a test.

// Moved returns the container that p points to at a new address, and zeroes the old
// one, as if append had moved its only copy.
func Moved[T any](p *T) *T {
	moved := new(T)
	reflect.ValueOf(moved).Elem().Set(reflect.ValueOf(p).Elem())
	reflect.ValueOf(p).Elem().SetZero()
	return moved
}

// byPointerAndValue returns both ways in which an encoder may be handed *p.
func byPointerAndValue[T any](p *T) []any { return []any{p, reflect.ValueOf(p).Elem().Interface()} }

// CopyIsReported fails unless T starts with a field that go vet takes for a lock.
func CopyIsReported[T any](tb testing.TB) {
	tb.Helper()
	first := reflect.TypeFor[T]().Field(0).Type
	if !reflect.PointerTo(first).Implements(reflect.TypeFor[sync.Locker]()) {
		tb.Errorf("go vet would let a %v be copied", reflect.TypeFor[T]())
	}
}

// PrintsAs fails unless fmt and log/slog show the container as summary.
func PrintsAs[T any](tb testing.TB, p *T, summary string) {
	tb.Helper()
	for _, v := range byPointerAndValue(p) {
		var logged bytes.Buffer
		slog.New(slog.NewTextHandler(&logged, nil)).Info("", "v", v)
		if !strings.HasSuffix(logged.String(), fmt.Sprintf(" v=%q\n", summary)) {
			tb.Errorf("a %T is logged as %.200s, want %s", v, &logged, summary)
		}
		if printed := fmt.Sprintf("%v", v); printed != summary {
			tb.Errorf("a %T prints as %.200s, want %s", v, printed, summary)
		}
	}
}

// ViaJSON returns the container after a round trip through encoding/json. It also
// checks that JSON which is no stored form gives corrupt, and changes nothing.
func ViaJSON[T any](tb testing.TB, p *T, corrupt error) *T {
	tb.Helper()
	forms := byPointerAndValue(p)
	text := Must(json.Marshal(forms[0]))
	if byValue := Must(json.Marshal(forms[1])); !bytes.Equal(byValue, text) {
		tb.Errorf("by value it is %.200s, and by pointer %.200s", byValue, text)
	}
	loaded := new(T)
	if err := json.Unmarshal(text, loaded); err != nil {
		tb.Fatal(err)
	}
	for _, bad := range []string{`""`, `"not base64"`, `"AAAA"`} {
		if err := json.Unmarshal([]byte(bad), loaded); !errors.Is(err, corrupt) {
			tb.Errorf("%s: error %v, want %v", bad, err, corrupt)
		}
	}
	return loaded
}

// RefusesJSON fails unless encoding/json gives an error both ways.
func RefusesJSON[T any](tb testing.TB, p *T) {
	tb.Helper()
	for _, v := range byPointerAndValue(p) {
		if text, err := json.Marshal(v); !errors.Is(err, errors.ErrUnsupported) {
			tb.Errorf("a %T is written as %s, error %v", v, text, err)
		}
	}
	for _, text := range []string{`""`, `{}`} {
		if err := json.Unmarshal([]byte(text), p); err == nil {
			tb.Errorf("%s is read into a %T", text, p)
		}
	}
}
