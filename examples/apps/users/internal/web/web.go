// Package web is the HTTP layer: it reads requests, calls the services, and
// writes their answers and errors as JSON.
package web

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/marrow/marrow/examples/apps/users/internal/accounts"
	"github.com/marrow/marrow/examples/apps/users/internal/activity"
	"github.com/marrow/marrow/examples/apps/users/internal/auth"
	"github.com/marrow/marrow/examples/apps/users/internal/cache"
	"github.com/marrow/marrow/examples/apps/users/internal/fault"
	"github.com/marrow/marrow/examples/apps/users/internal/friends"
	"github.com/marrow/marrow/examples/apps/users/internal/posts"
)

const (
	// RequestTimeout is the longest that a request is worked on.
	RequestTimeout = 30 * time.Second
	healthTimeout  = 2 * time.Second
)

// An API is the services that the routes call.
type API struct {
	DB       *cache.DB
	Auth     *auth.Service
	Accounts *accounts.Service
	Friends  *friends.Service
	Posts    *posts.Service
	Activity *activity.Service
	// Address names a request's client, for the rate limits.
	Address func(*http.Request) string
}

// Server returns a server of the API, with limits on slow and large requests.
func (a *API) Server() *http.Server {
	protection := http.NewCrossOriginProtection()
	protection.SetDenyHandler(handler(func(*request) error {
		return fault.Forbidden.Errorf("cross-origin requests may only read")
	}))
	return &http.Server{
		Handler:        protection.Handler(a.routes()),
		ReadTimeout:    RequestTimeout,
		WriteTimeout:   2 * RequestTimeout,
		IdleTimeout:    2 * time.Minute,
		MaxHeaderBytes: maxBody,
	}
}

func (a *API) routes() *http.ServeMux {
	mux := http.NewServeMux()
	// A profile is the hot path, and usually needs no query to put a deadline on.
	mux.Handle("GET /users/{id}", handler(a.profile))
	mux.Handle("GET /users", timed(a.find))
	mux.Handle("GET /health", handler(a.health))
	mux.Handle("POST /users", timed(a.register))
	mux.Handle("POST /sessions", timed(a.logIn))

	for pattern, h := range map[string]handler{
		"GET /sessions":            a.listSessions,
		"DELETE /sessions":         a.logOutEverywhere,
		"DELETE /sessions/current": a.logOut,
		"DELETE /sessions/{id}":    withID(a.Auth.EndSession),

		"GET /me":          a.me,
		"PATCH /me":        a.edit,
		"DELETE /me":       a.deleteAccount,
		"PUT /me/password": a.changePassword,

		"PUT /following/{id}":               withID(a.Friends.Follow),
		"DELETE /following/{id}":            withID(a.Friends.Unfollow),
		"POST /friend-requests/{id}":        a.requestFriendship,
		"POST /friend-requests/{id}/accept": withID(a.Friends.Accept),
		"DELETE /friend-requests/{id}":      withID(a.Friends.DropRequest),
		"DELETE /friends/{id}":              withID(a.Friends.Unfriend),
		"PUT /blocks/{id}":                  withID(a.Friends.Block),
		"DELETE /blocks/{id}":               withID(a.Friends.Unblock),
		"GET /friend-requests":              ownList(a.Friends.Requesters),
		"GET /blocks":                       ownList(a.Friends.Blocked),
		"GET /users/{id}/following":         a.aboutUser(userList(a.Friends.Following)),
		"GET /users/{id}/followers":         a.aboutUser(userList(a.Friends.Followers)),
		"GET /users/{id}/friends":           a.aboutUser(userList(a.Friends.Friends)),
		"GET /users/{id}/mutual/{other}":    a.aboutUser(a.mutual),
		"GET /users/{id}/degrees":           a.aboutUser(a.degrees),
		"GET /suggestions":                  a.suggestions,

		"POST /posts":             a.createPost,
		"DELETE /posts/{id}":      withID(a.Posts.Delete),
		"PUT /posts/{id}/like":    a.like,
		"DELETE /posts/{id}/like": a.like,
		"GET /users/{id}/posts":   a.aboutUser(a.userPosts),
		"GET /feed":               a.feed,

		"POST /checkins":    a.checkIn,
		"GET /checkins":     a.checkIns,
		"GET /active-users": a.activeUsers,
	} {
		mux.Handle(pattern, timed(func(r *request) error {
			if err := a.authenticate(r); err != nil {
				return err
			}
			return h(r)
		}))
	}
	mux.Handle("/", noRoute(mux))
	return mux
}

func timed(h handler) handler {
	return func(r *request) error {
		ctx, cancel := context.WithTimeout(r.ctx, RequestTimeout)
		defer cancel()
		r.ctx = ctx
		return h(r)
	}
}

// withID serves a write that takes the caller and the id in the path.
func withID(write func(ctx context.Context, me, id int64) error) handler {
	return func(r *request) error {
		id, err := r.id("id")
		if err != nil {
			return err
		}
		return r.done(write(r.ctx, r.session.User, id))
	}
}

// A userHandler answers a viewer's question about the user in the path.
type userHandler func(r *request, v accounts.Viewer, user int64) error

func (a *API) aboutUser(h userHandler) handler {
	return func(r *request) error {
		user, err := r.id("id")
		if err != nil {
			return err
		}
		v, err := a.Accounts.Viewer(r.ctx, r.session.User)
		if err != nil {
			return err
		}
		return h(r, v, user)
	}
}

// noRoute gives the mux's own 404 and 405, but in JSON.
func noRoute(mux *http.ServeMux) handler {
	return func(r *request) error {
		var allowed []string
		for _, method := range []string{"GET", "POST", "PUT", "PATCH", "DELETE"} {
			if _, pattern := mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != "/" {
				allowed = append(allowed, method)
			}
		}
		if allowed == nil {
			return fault.NotFound.Errorf("no route %.100q", r.URL.Path)
		}
		allow := strings.Join(allowed, ", ")
		r.w.Header().Set("Allow", allow)
		return fault.WrongMethod.Errorf("this route takes %s", allow)
	}
}

// health fails without the database, but not without Redis, which is not needed
// for any answer.
func (a *API) health(r *request) error {
	ctx, cancel := context.WithTimeout(r.ctx, healthTimeout)
	defer cancel()
	if err := a.DB.Ping(ctx); err != nil {
		slog.Warn("health check failed", "error", err)
		return fault.Unavailable.Errorf("the database does not answer")
	}
	return r.reply(http.StatusOK, a.DB.Stats())
}
