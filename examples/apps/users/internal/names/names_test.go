package names

import (
	"slices"
	"strings"
	"testing"
)

// Every form of a name must lead to one key, and that key to itself.
func TestFold(t *testing.T) {
	for _, forms := range [][]string{{"straße", "STRASSE", "STRAẞE"}, {"ΟΔΟΣ", "οδος", "οδοσ"}, {"Ａda", "ada"}, {"É", "e\u0301"}} {
		keys := []string{Fold(Fold(forms[0]))}
		for _, form := range forms {
			keys = append(keys, Fold(form))
		}
		if len(slices.Compact(slices.Clone(keys))) != 1 {
			t.Errorf("%q fold to %q", forms, keys[1:])
		}
	}
}

func TestNamesOfManyLanguagesAreAccepted(t *testing.T) {
	for name := range strings.FieldsSeq("ada a.b-c_d 007 _ 1é Ädä straße Nguyễn Işık Борис_7 Οδυσσέας 山田たろう ラーメン 李明2 김민수 محمد שרה नमस्ते น้อง") {
		if got, err := NewUsername(name); got != name || err != nil {
			t.Errorf("%q gave %q, %v", name, got, err)
		}
	}
	if got, err := NewUsername("Ａde\u0301"); got != "Adé" || err != nil {
		t.Errorf("a wide and a decomposed letter gave %q, %v", got, err)
	}
}

func TestDeceptiveNamesAreRefused(t *testing.T) {
	for name, cause := range map[string]string{
		"ada\ufe0f":     "invisible",
		"ada\U000e0100": "invisible",
		"a\u034fda":     "invisible",
		"ada\u180b":     "invisible",
		"\u3164":        "invisible",
		"\u115f":        "invisible",
		"𝐚da":           "decorative",
		"ada²":          "decorative",
		"ada\u20dd":     "decorative",
		"a\u200dda":     "1 to 32",
		"adaש":          "directions",
		"\u0430da":      "Cyrillic and Latin",
		"b\u03bfb":      "Greek and Latin",
		"ada०":          "Devanagari and Latin",
		"김たろう":          "Hangul and Hiragana",
	} {
		if _, err := NewUsername(name); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%+q gave %v, want %s", name, err, cause)
		}
	}
}

// Skeletons are in the database, so these must not change.
func TestStoredSkeletons(t *testing.T) {
	for name, want := range map[string]string{
		"Ada": "ada", "ada\ufe0f": "ada", "\u0430\u0501\u0430": "ada", "\u0251d\u0251": "ada", "\u0392\u039f\u0392": "bob",
		"Zoë": "zoë", "\u0451": "ë", "Борис": "бopиc", "山田": "山田",
		"ali\u0307ce": "alice", "al\u0131\u0307ce": "alice", "j\u0307o": "jo", "Işık": "işık", "Żak": "żak",
	} {
		if got := Skeleton(name); got != want {
			t.Errorf("%+q has the skeleton %+q, want %+q", name, got, want)
		}
	}
}
