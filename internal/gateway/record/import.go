package record

import "context"

// Import gives a run that was recorded elsewhere its trees. It takes the text of the files before and after, by path.
func (s *Store) Import(ctx context.Context, run Run, before, after map[string]string) (Run, error) {
	tree := func(files map[string]string) (string, error) {
		return s.trees.build(ctx, emptyTree, func(b builder) {
			for path, content := range files {
				b.write(path, plain, []byte(content))
			}
		})
	}
	return holding(ctx, s, func() (_ Run, err error) {
		if run.Before, err = tree(before); err == nil {
			run.After, err = tree(after)
		}
		run.Commanded = true
		return run, err
	})
}
