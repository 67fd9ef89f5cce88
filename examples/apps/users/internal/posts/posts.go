// Package posts keeps posts and their likes, and lists them by author or as a
// home timeline.
package posts

import (
	"context"
	"database/sql"
	"strings"
	"time"

	"github.com/marrow/marrow/examples/apps/users/internal/accounts"
	"github.com/marrow/marrow/examples/apps/users/internal/cache"
	"github.com/marrow/marrow/examples/apps/users/internal/fault"
	"github.com/marrow/marrow/examples/apps/users/internal/feed"
	"github.com/marrow/marrow/examples/apps/users/internal/store"
)

const maxCharacters = 5000

// A Service keeps posts.
type Service struct {
	DB       *cache.DB
	Accounts *accounts.Service
	Now      func() time.Time
}

// A Post is a text that a user has published.
type Post struct {
	ID      int64        `json:"id"`
	Owner   int64        `json:"owner"`
	Text    string       `json:"text"`
	Likes   int64        `json:"likes"`
	Created store.Micros `json:"created"`
}

const selectPosts = `SELECT id, owner, body, likes, created FROM posts `

func (p *Post) fields() []any { return []any{&p.ID, &p.Owner, &p.Text, &p.Likes, &p.Created} }

// Create publishes a post.
func (s *Service) Create(ctx context.Context, owner int64, text string) (Post, error) {
	if strings.TrimSpace(text) == "" {
		return Post{}, fault.Invalid.Errorf("text is empty")
	}
	if err := fault.CheckText("text", text, maxCharacters); err != nil {
		return Post{}, err
	}
	p := Post{Owner: owner, Text: text, Created: store.MicrosOf(s.Now())}
	err := s.DB.Write(ctx, func(t *store.Tx) (err error) {
		if err := t.LockUsers(owner, owner); err != nil {
			return err
		}
		p.ID, err = store.One(t.Query, sql.ErrNoRows, store.Column[int64],
			`INSERT INTO posts (owner, body, created) VALUES ($1, $2, $3) RETURNING id`, owner, text, p.Created)
		if err != nil {
			return err
		}
		feed.Deliver(t, owner, p.ID)
		return nil
	})
	return p, err
}

// Delete removes one of the owner's posts.
func (s *Service) Delete(ctx context.Context, owner, id int64) error {
	return s.DB.Write(ctx, func(t *store.Tx) error {
		// Or a new follower's feed could be copying the post.
		if err := t.LockUsers(owner, owner); err != nil {
			return err
		}
		if t.Exec(`DELETE FROM posts WHERE id = $1 AND owner = $2`, id, owner) == 0 {
			return fault.NotFound.Errorf("you have no post with id %d", id)
		}
		return nil
	})
}

// SetLike gives a like or takes it back, and returns the post's count. The count
// moves only with the row that says who liked, so a retry changes nothing.
//
// A post that a block hides is reported missing, but its like can be taken back.
func (s *Service) SetLike(ctx context.Context, me, id int64, liked bool) (likes int64, err error) {
	missing := fault.NotFound.Errorf("no post has id %d", id)
	var hidden bool
	err = s.DB.Write(ctx, func(t *store.Tx) error {
		if err := t.LockUsers(me, me); err != nil {
			return err
		}
		p, err := store.One(t.Query, missing, (*Post).fields, selectPosts+`WHERE id = $1 FOR UPDATE`, id)
		if err != nil {
			return err
		}
		hidden = accounts.CheckUnblocked(t, me, p.Owner) != nil
		likes = p.Likes
		switch {
		case !liked:
			likes -= t.Exec(`DELETE FROM likes WHERE post_id = $1 AND user_id = $2`, id, me)
		case !hidden:
			likes += t.Exec(`INSERT INTO likes VALUES ($1, $2) ON CONFLICT DO NOTHING`, id, me)
		}
		t.Exec(`UPDATE posts SET likes = $2 WHERE id = $1 AND likes <> $2`, id, likes)
		return nil
	})
	if err == nil && hidden {
		return 0, missing
	}
	return likes, err
}

// Forget takes back the likes of a user who is being deleted, and empties their feed.
func Forget(t *store.Tx, user int64) {
	t.Exec(`UPDATE posts SET likes = likes - 1 WHERE id IN (SELECT post_id FROM likes WHERE user_id = $1)`, user)
	feed.Forget(t, user)
}

// A Range is the newest Limit posts from Since on that sort before (Until, UntilID).
type Range struct {
	Since, Until store.Micros
	UntilID      int64
	Limit        int
}

const newestFirst = ` ORDER BY created DESC, id DESC LIMIT $5`

// ByOwner lists one user's posts, newest first.
func (s *Service) ByOwner(ctx context.Context, v accounts.Viewer, owner int64, r Range) ([]Post, error) {
	if err := s.Accounts.CheckVisible(ctx, v, owner); err != nil {
		return nil, err
	}
	return s.list(ctx, `WHERE owner = $1 AND created >= $2 AND (created, id) < ($3, $4)`, owner, r)
}

// Feed lists a reader's home timeline, newest first, in one query. It need not
// look at blocks, since a block ends follows and friendship.
func (s *Service) Feed(ctx context.Context, reader int64, r Range) ([]Post, error) {
	return s.list(ctx, `WHERE id = ANY(ARRAY(`+feed.Page+`))`, reader, r)
}

func (s *Service) list(ctx context.Context, where string, user int64, r Range) ([]Post, error) {
	return store.List(s.DB.Read(ctx), (*Post).fields, selectPosts+where+newestFirst, user, r.Since, r.Until, r.UntilID, r.Limit)
}
