-- Each alert waits for one route. Until now there was only that of --webhook-url.
ALTER TABLE outbox RENAME COLUMN lane TO route;
UPDATE outbox SET route = 'webhook';

ALTER TABLE history ADD COLUMN finding TEXT;
ALTER TABLE history ADD COLUMN audience TEXT NOT NULL DEFAULT 'all';
ALTER TABLE history ADD COLUMN setbacks TEXT;

-- Each template that a set, or one of its stacks, was seen to have. The body is null under --no-templates.
CREATE TABLE revisions (
    stackset TEXT NOT NULL,
    id TEXT NOT NULL,
    first_seen_at BIGINT NOT NULL,
    last_seen_at BIGINT NOT NULL,
    completion TEXT,
    body TEXT,
    PRIMARY KEY (stackset, id)
);

-- What each set, and the organization's tree, was seen to be from one time to another.
CREATE TABLE past (
    subject TEXT NOT NULL,
    seen_from BIGINT NOT NULL,
    seen_until BIGINT NOT NULL,
    is_resumed BIGINT NOT NULL,
    document TEXT NOT NULL,
    PRIMARY KEY (subject, seen_from)
);
