-- Each alert waits for one route. Until now there was only that of --webhook-url.
ALTER TABLE outbox RENAME COLUMN lane TO route;
UPDATE outbox SET route = 'webhook';

ALTER TABLE history ADD COLUMN finding TEXT;
ALTER TABLE history ADD COLUMN audience TEXT NOT NULL DEFAULT 'all';
ALTER TABLE history ADD COLUMN setbacks TEXT;
