package geohash

import (
	"encoding/json"
	"errors"
	"maps"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

func TestCellsSurviveJSON(t *testing.T) {
	paris := Point{48.8566, 2.3522}
	cells := map[Cell]Cell{{}: {}}
	for bits := 1; bits <= maxBits; bits++ {
		cells[testkit.Must(CellOf(paris, bits))] = testkit.Must(CellOf(Point{-90, -180}, bits))
	}
	var loaded map[Cell]Cell
	if err := json.Unmarshal(testkit.Must(json.Marshal(cells)), &loaded); err != nil || !maps.Equal(loaded, cells) {
		t.Errorf("loaded %v, error %v", loaded, err)
	}
	if text := testkit.Must(testkit.Must(CellOf(paris, 17)).MarshalText()); string(text) != "u09+11" {
		t.Errorf("17 bits of Paris are %s", text)
	}
}

func FuzzUnmarshalText(f *testing.F) {
	for _, text := range []string{"", "u09", "u09+01", "+1", "u+", "u+2", "u+11111", "a", "zzzzzzzzzzzz+1111", "u++1"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		before := testkit.Must(Parse("bcd"))
		cell := before
		if err := cell.UnmarshalText([]byte(text)); err != nil {
			if !errors.Is(err, ErrInvalid) || cell != before {
				t.Fatalf("left %v, with the error %v", cell, err)
			}
		} else if again := testkit.Must(cell.MarshalText()); string(again) != text {
			t.Fatalf("%q is stored again as %q", text, again)
		}
	})
}
