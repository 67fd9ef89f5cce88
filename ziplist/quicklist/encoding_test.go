package quicklist

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/marrow/marrow/internal/rdb"
	"github.com/marrow/marrow/internal/rdb/rdbtest"
	"github.com/marrow/marrow/internal/testkit"
)

func stored(l *List) []byte { return testkit.Must(l.MarshalBinary()) }

func TestStoredPayloadsMatchRedis(t *testing.T) {
	for _, r := range rdbtest.Dumps(t, "list") {
		l, want := of("old"), r.Items.Strings()
		err := l.UnmarshalBinary(r.Payload)
		if r.Payload[0] == rdb.TypeListZiplists && !r.Compression && l.Packed() && !bytes.Equal(stored(l), r.Payload) {
			t.Errorf("%s: wrote %x, unlike %s", r.Name, stored(l), r.Server)
		}
		clear(r.Payload) // the list has its own copy
		if err := errors.Join(err, check(l, want)); err != nil {
			t.Errorf("%s from %s: %v", r.Name, r.Server, err)
		}
	}
}

func TestStoredGolden(t *testing.T) {
	for name, want := range map[string][]string{
		"empty.bin":  nil,
		"packed.bin": {"a", "", "1024", "007"},
		"ring.bin":   {"a", "", "1024", strings.Repeat("x", maxEntry+1), "-5000000000"},
	} {
		l, data := of("old"), testkit.Golden(t, name, testkit.Must(of(want...).AppendBinary([]byte("xy")))[2:])
		err := l.UnmarshalBinary(data)
		clear(data)
		if err := errors.Join(err, check(l, want)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestStoredDamageIsRefused(t *testing.T) {
	l := of("kept")
	rdbtest.Refusals(t, "list", *errs, l.UnmarshalBinary)
	rdbtest.HugeClaims(t, l.UnmarshalBinary)
	unknownNode := rdbtest.Seal([]byte{rdb.TypeListListpacks, 1, 3, 1, 'a'})
	if err := l.UnmarshalBinary(unknownNode); !errors.Is(err, ErrCorrupt) {
		t.Errorf("a node of unknown kind: error %v", err)
	}
	if err := check(l, []string{"kept"}); err != nil {
		t.Error(err)
	}
}

func TestLoadingKeepsToTheMemoryLimit(t *testing.T) {
	l := of("kept")
	payload := rdbtest.Seal(append([]byte{rdb.TypeList, 1}, rdbtest.Compressed("", 64<<20, "")...))
	rdbtest.PastTheLimit(t, payload, ErrTooLarge, l.UnmarshalBinary)
	if err := check(l, []string{"kept"}); err != nil {
		t.Error(err)
	}
}

func FuzzUnmarshalBinary(f *testing.F) {
	f.Add(rdbtest.Body(stored(of("a", "7", strings.Repeat("x", 65)))))
	rdbtest.Fuzz(f, "list", func(t *testing.T, payload []byte) {
		l, again, want := of("kept"), new(List), []string{"kept"}
		if l.UnmarshalBinary(payload) == nil {
			want = elements(l)
		}
		if err := errors.Join(check(l, want), again.UnmarshalBinary(stored(l)), check(again, want)); err != nil {
			t.Fatal(err)
		}
	})
}
