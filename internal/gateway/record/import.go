package record

import "context"

// Revision is a text file before and after, as another record has it. A side is nil if the file was not there.
type Revision struct {
	Path          string
	Before, After *string
}

// Import gives a run that was recorded elsewhere its trees.
func (s *Store) Import(ctx context.Context, run Run, revisions []Revision) (Run, error) {
	side := func(content func(Revision) *string) (string, error) {
		return s.trees.build(ctx, emptyTree, func(b builder) {
			for _, r := range revisions {
				if content(r) != nil {
					b.write(r.Path, plain, []byte(*content(r)))
				}
			}
		})
	}
	return holding(ctx, s, func() (_ Run, err error) {
		if run.Before, err = side(func(r Revision) *string { return r.Before }); err == nil {
			run.After, err = side(func(r Revision) *string { return r.After })
		}
		run.Commanded = true
		return run, err
	})
}
