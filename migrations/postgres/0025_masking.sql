-- Earlier releases knew fewer kinds of secret. The server masks their search text again, newest first.
INSERT INTO meta (name, value) SELECT 'unmasked below', 'ffffffffffffffffffffffffffffffff'
WHERE EXISTS (SELECT 1 FROM asks) OR EXISTS (SELECT 1 FROM decisions);
