package ziplist

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

func TestJSONAndPrinting(t *testing.T) {
	for _, want := range [][]string{nil, {"\xff\x00", "", "7"}} {
		testkit.PrintsAs(t, of(want...), fmt.Sprintf("ziplist.List{%d entries}", len(want)))
		if err := check(testkit.ViaJSON(t, of(want...), ErrCorrupt), want); err != nil {
			t.Error(err)
		}
	}
}

func TestAnEntryPrintsButIsNotSaved(t *testing.T) {
	e, _ := of("two words").At(0)
	testkit.PrintsAs(t, &e, "two words")
	if text, err := json.Marshal(e); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("written as %s, error %v", text, err)
	}
}

func TestCopiesAndMoves(t *testing.T) {
	testkit.CopyIsReported[List](t)
	l := testkit.Moved(of("a"))
	if err := errors.Join(l.Push("b"), check(l, []string{"a", "b"})); err != nil {
		t.Error(err)
	}
}
