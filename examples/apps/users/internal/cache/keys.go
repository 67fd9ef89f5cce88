package cache

import (
	"crypto/sha256"
	"database/sql"
	"encoding/base64"
	"strconv"
	"strings"
)

// EveryKey stands for all keys, when it is declared stale.
const EveryKey = "*"

// ProfileKey is the key of a profile, as JSON.
func ProfileKey(user int64) string { return "u:" + strconv.FormatInt(user, 10) }

// UsernameKey is the key of the id that has a folded username.
func UsernameKey(fold string) string { return "n:" + fold }

// EmailKey is the key of the id that may be found by a folded email.
func EmailKey(fold string) string { return "e:" + obscure(fold) }

// PhoneKey is the key of the id that may be found by a phone's digits.
func PhoneKey(digits string) string { return "p:" + obscure(digits) }

// FriendsKey is the key of a user's friends.
func FriendsKey(user int64) string { return "f:" + strconv.FormatInt(user, 10) }

// HiddenKey is the key of those whom a user has blocked or is blocked by.
func HiddenKey(user int64) string { return "h:" + strconv.FormatInt(user, 10) }

// SuggestionsKey is the key of a user's friends of friends.
func SuggestionsKey(user int64) string { return "g:" + strconv.FormatInt(user, 10) }

// SessionKey is the key of the session whose token has this hash.
func SessionKey(hash string) string { return "s:" + hash }

// obscure keeps an email or phone out of Redis and out of the table stale_keys,
// where it would outlast its deleted owner.
func obscure(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.RawURLEncoding.EncodeToString(sum[:18])
}

// namesUser reports whether a key is of a kind that the Bloom filter holds.
func namesUser(key string) bool { return key != "" && strings.IndexByte("unep", key[0]) >= 0 }

// An Identity is what a user is found by, in the form that is compared. Email and
// Phone are set only if the user allows it, so that the filter, and how fast it
// answers, tell nothing of the others.
type Identity struct {
	ID           int64
	Username     string
	Email, Phone sql.NullString
}

func (i *Identity) fields() []any { return []any{&i.ID, &i.Username, &i.Email, &i.Phone} }

// Keys returns the keys that lead to the user.
func (i Identity) Keys() []string {
	keys := append(make([]string, 0, 4), ProfileKey(i.ID), UsernameKey(i.Username))
	if i.Email.Valid {
		keys = append(keys, EmailKey(i.Email.String))
	}
	if i.Phone.Valid {
		keys = append(keys, PhoneKey(i.Phone.String))
	}
	return keys
}
