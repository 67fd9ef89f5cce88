-- Times are microseconds since 1970, and days are days since 1970, in UTC.
-- {serial}, {blob} and {clustered} are spelled out for each database.

CREATE TABLE users (
    id            {serial},
    username      TEXT NOT NULL,
    username_fold TEXT NOT NULL UNIQUE,
    email         TEXT NOT NULL DEFAULT '',
    email_fold    TEXT UNIQUE,
    phone         TEXT NOT NULL DEFAULT '',
    phone_digits  TEXT UNIQUE,
    name          TEXT NOT NULL DEFAULT '',
    bio           TEXT NOT NULL DEFAULT '',
    password_hash TEXT NOT NULL DEFAULT '', -- empty: cannot log in
    created       BIGINT NOT NULL
);

CREATE TABLE sessions (
    id         {serial},
    token_hash TEXT NOT NULL UNIQUE,
    user_id    BIGINT NOT NULL REFERENCES users ON DELETE CASCADE,
    device     TEXT NOT NULL,
    created    BIGINT NOT NULL,
    expires    BIGINT NOT NULL
);
CREATE INDEX sessions_by_user ON sessions (user_id, id);
CREATE INDEX sessions_by_expiry ON sessions (expires);

CREATE TABLE follows (
    follower BIGINT NOT NULL REFERENCES users ON DELETE CASCADE,
    followed BIGINT NOT NULL REFERENCES users ON DELETE CASCADE,
    PRIMARY KEY (follower, followed)
) {clustered};
CREATE INDEX follows_by_followed ON follows (followed, follower);

CREATE TABLE blocks (
    blocker BIGINT NOT NULL REFERENCES users ON DELETE CASCADE,
    blocked BIGINT NOT NULL REFERENCES users ON DELETE CASCADE,
    PRIMARY KEY (blocker, blocked)
) {clustered};
CREATE INDEX blocks_by_blocked ON blocks (blocked);

CREATE TABLE friend_requests (
    sender   BIGINT NOT NULL REFERENCES users ON DELETE CASCADE,
    receiver BIGINT NOT NULL REFERENCES users ON DELETE CASCADE,
    PRIMARY KEY (sender, receiver)
) {clustered};
CREATE INDEX friend_requests_by_receiver ON friend_requests (receiver, sender);
CREATE UNIQUE INDEX friend_requests_by_pair ON friend_requests (
    (CASE WHEN sender < receiver THEN sender ELSE receiver END),
    (CASE WHEN sender < receiver THEN receiver ELSE sender END)
);

-- Two rows a friendship, so that either user's friends are one range of the key.
-- A foreign key would need a second index as large; writers lock the users instead.
CREATE TABLE friendships (
    user_id   BIGINT NOT NULL,
    friend_id BIGINT NOT NULL,
    PRIMARY KEY (user_id, friend_id)
) {clustered};

CREATE TABLE posts (
    id      {serial},
    owner   BIGINT NOT NULL REFERENCES users ON DELETE CASCADE,
    body    TEXT NOT NULL,
    likes   BIGINT NOT NULL DEFAULT 0,
    created BIGINT NOT NULL
);
CREATE INDEX posts_by_owner ON posts (owner, created, id);

CREATE TABLE likes (
    post_id BIGINT NOT NULL REFERENCES posts ON DELETE CASCADE,
    user_id BIGINT NOT NULL REFERENCES users ON DELETE CASCADE,
    PRIMARY KEY (post_id, user_id)
) {clustered};
CREATE INDEX likes_by_user ON likes (user_id);

CREATE TABLE checkins (
    user_id   BIGINT PRIMARY KEY REFERENCES users ON DELETE CASCADE,
    first_day BIGINT NOT NULL,
    days      {blob} NOT NULL -- a bitmap; bit 0 is first_day
);

CREATE TABLE active_users (
    day    BIGINT PRIMARY KEY,
    sketch {blob} NOT NULL -- a HyperLogLog of user ids in decimal
);

-- The cache keys that each write made stale, a line each, until a sweep has
-- removed them from the cache. The key * stands for all.
CREATE TABLE stale_keys (
    id   {serial},
    keys TEXT NOT NULL
);
