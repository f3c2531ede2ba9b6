package store

import "context"

// PutSignOut records the hash of a browser's session that has been ended.
func (s *Store) PutSignOut(ctx context.Context, hash string) error {
	return s.insert(ctx, "sign_out_rows", "session_hash", [][]any{{hash}})
}

// SignOuts lists those hashes.
func (s *Store) SignOuts(ctx context.Context) ([]string, error) {
	return collect(ctx, s, scanOne[string], "SELECT session_hash FROM sign_out_rows")
}
