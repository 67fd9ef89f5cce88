package auth

import (
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/marrow/marrow/examples/apps/users/internal/cache"
	"github.com/marrow/marrow/examples/apps/users/internal/fault"
	"github.com/marrow/marrow/examples/apps/users/internal/limit"
	"github.com/marrow/marrow/examples/apps/users/internal/store"
	"github.com/marrow/marrow/internal/testkit"
)

// serviceWithAda returns a service with one slot for hashes, and one user.
func serviceWithAda(t *testing.T, password string) *Service {
	file := testkit.Must(store.Open(t.Context(), store.Location{File: filepath.Join(t.TempDir(), "users.db")}))
	t.Cleanup(func() { _ = file.Close() }) // the file is thrown away
	db := cache.New(file, testkit.Must(cache.NewLocal(1, 0)), 0)
	hasher := NewHasher(HashCost{8, 1, 1}, 1, time.Minute)
	hash := testkit.Must(hasher.Hash(t.Context(), "password", password))
	err := db.Write(t.Context(), func(t *store.Tx) error {
		t.Exec(`INSERT INTO users (username, username_fold, password_hash, created) VALUES ('ada', 'ada', $1, 0)`, hash)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return testkit.Must(New(db, hasher, limit.Place{}, 10, time.Now))
}

func TestKnownClientsPassTheQueueOfStrangers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const password = "correct horse"
		ctx, s := t.Context(), serviceWithAda(t, password)
		ada, home := Login{Login: "ada", Password: password}, Client{Address: "198.51.100.1"}
		grant := testkit.Must(s.LogIn(ctx, ada, home))

		var calls sync.WaitGroup
		enqueue := func(call func()) {
			calls.Go(call)
			synctest.Wait()
		}
		s.Hasher.slots <- struct{}{}
		var guesses [5]error
		for i := range guesses {
			enqueue(func() {
				_, guesses[i] = s.LogIn(ctx, Login{Login: "ada", Password: "wrong"}, Client{Address: "203.0.113.1"})
			})
		}
		var loggedIn, confirmed error
		enqueue(func() { _, loggedIn = s.LogIn(ctx, ada, home) })
		enqueue(func() { _, confirmed = s.Confirm(ctx, grant.Session, password) })
		enqueue(func() { s.Hasher.slots <- struct{}{} }) // so whoever has not had a turn by then gives up
		<-s.Hasher.slots
		calls.Wait()

		if loggedIn != nil || confirmed != nil {
			t.Errorf("the login gave %v, and the confirmation %v", loggedIn, confirmed)
		}
		for i, err := range guesses {
			if wentFirst := !fault.Is(err, fault.Unavailable); wentFirst != (i == 0) {
				t.Errorf("guess %d gave %v; only the first may go before Ada", i, err)
			}
		}
	})
}
