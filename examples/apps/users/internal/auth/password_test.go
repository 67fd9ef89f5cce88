package auth

import (
	"errors"
	"strings"
	"testing"
	"time"
)

func TestPasswordHash(t *testing.T) {
	ctx := t.Context()
	stored, err := NewHasher(DefaultCost, 1, time.Minute).Hash(ctx, "password", "pässword")
	if err != nil || !strings.HasPrefix(stored, "$argon2id$v=19$m=19456,t=2,p=1$") {
		t.Fatalf("stored as %s, %v", stored, err)
	}
	h := NewHasher(HashCost{8, 1, 1}, 1, time.Minute) // an old hash keeps its own cost
	for attempt, want := range map[string]bool{"pa\u0308ssword": true, "Pässword": false} {
		if got, err := h.matches(ctx, attempt, stored); got != want || err != nil {
			t.Errorf("%s gave %v, %v", attempt, got, err)
		}
	}
	for _, damaged := range []string{"plain", strings.Replace(stored, "t=2", "t=0", 1), stored + "!"} {
		if _, err := h.matches(ctx, "pässword", damaged); !errors.Is(err, errBadHash) {
			t.Errorf("%s gave %v", damaged, err)
		}
	}
}
