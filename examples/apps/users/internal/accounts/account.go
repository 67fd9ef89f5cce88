package accounts

import (
	"cmp"
	"database/sql"
	"net/mail"
	"regexp"
	"strings"

	"github.com/marrow/marrow/examples/apps/users/internal/cache"
	"github.com/marrow/marrow/examples/apps/users/internal/fault"
	"github.com/marrow/marrow/examples/apps/users/internal/names"
	"github.com/marrow/marrow/examples/apps/users/internal/store"
)

// A Profile is what others may see of a user.
type Profile struct {
	ID       int64        `json:"id"`
	Username string       `json:"username"`
	Name     string       `json:"name"`
	Bio      string       `json:"bio"`
	Created  store.Micros `json:"created"`
}

const profileColumns = "id, username, name, bio, created"

func (p *Profile) fields() []any { return []any{&p.ID, &p.Username, &p.Name, &p.Bio, &p.Created} }

// An Account is what its owner sees. It is never cached.
type Account struct {
	Profile
	Email           string `json:"email"`
	Phone           string `json:"phone"`
	FindableByEmail bool   `json:"findable_by_email"`
	FindableByPhone bool   `json:"findable_by_phone"`
}

const selectAccount = `SELECT ` + profileColumns + `, email, phone, findable_by_email, findable_by_phone FROM users WHERE id = $1`

func (a *Account) fields() []any {
	return append(a.Profile.fields(), &a.Email, &a.Phone, &a.FindableByEmail, &a.FindableByPhone)
}

func (a *Account) emailFold() sql.NullString {
	return sql.NullString{String: names.Fold(a.Email), Valid: a.Email != ""}
}

func (a *Account) phoneDigits() sql.NullString {
	return sql.NullString{String: names.PhoneDigits(a.Phone), Valid: a.Phone != ""}
}

// keys returns the cache keys that lead to the account.
func (a *Account) keys() []string {
	i := cache.Identity{ID: a.ID, Username: names.Fold(a.Username)}
	if a.FindableByEmail {
		i.Email = a.emailFold()
	}
	if a.FindableByPhone {
		i.Phone = a.phoneDigits()
	}
	return i.Keys()
}

// An Edit has the fields that a client sent.
type Edit struct {
	Username        *string `json:"username"`
	Name            *string `json:"name"`
	Bio             *string `json:"bio"`
	Email           *string `json:"email"`
	Phone           *string `json:"phone"`
	FindableByEmail *bool   `json:"findable_by_email"`
	FindableByPhone *bool   `json:"findable_by_phone"`

	// Password is the new account's, or the current one of an account that exists.
	Password string `json:"password"`
}

var validDigits = regexp.MustCompile(`^[0-9]{7,15}$`)

// applied returns the account as the edit would leave it, or says what is wrong.
// A username that stays is not judged, since it may be older than the rules.
func (e *Edit) applied(old Account) (a Account, err error) {
	a = old
	setText(&a.Username, e.Username)
	setText(&a.Name, e.Name)
	setText(&a.Bio, e.Bio)
	setText(&a.Email, e.Email)
	setText(&a.Phone, e.Phone)
	a.FindableByEmail = *cmp.Or(e.FindableByEmail, &old.FindableByEmail)
	a.FindableByPhone = *cmp.Or(e.FindableByPhone, &old.FindableByPhone)

	if a.Username != old.Username || a.Username == "" {
		a.Username, err = names.NewUsername(a.Username)
	}
	return a, cmp.Or(err, checkEmail(a.Email), checkPhone(a.Phone), fault.CheckText("name", a.Name, 100), fault.CheckText("bio", a.Bio, 1000))
}

func setText(field, sent *string) {
	if sent != nil {
		*field = strings.TrimSpace(*sent)
	}
}

func checkEmail(email string) error {
	if email == "" {
		return nil
	}
	if parsed, err := mail.ParseAddress(email); err != nil || parsed.Address != email || len(email) > 254 {
		return fault.Invalid.Errorf("email must be an address such as name@example.com, of at most 254 bytes")
	}
	return nil
}

func checkPhone(phone string) error {
	if phone != "" && (len(phone) > 32 || !validDigits.MatchString(names.PhoneDigits(phone))) {
		return fault.Invalid.Errorf("phone must have 7 to 15 digits, such as +1 202 555 0100")
	}
	return nil
}

// needsPassword reports whether a change could take the account from its owner.
func needsPassword(old, a Account) bool {
	return a.Username != old.Username || a.Email != old.Email || a.Phone != old.Phone
}

// newContacts counts the emails and phones that a change brings. Whether it
// succeeds or not, the client learns whether somebody had them.
func newContacts(old, a Account) (n int) {
	if a.Email != "" && a.emailFold() != old.emailFold() {
		n++
	}
	if a.Phone != "" && a.phoneDigits() != old.phoneDigits() {
		n++
	}
	return n
}
