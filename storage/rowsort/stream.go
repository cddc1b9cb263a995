package rowsort

// Stream hands out the rows of a cursor one range of keys after another.
type Stream struct {
	input mergeInput
}

// NewStream returns a stream that stands before the cursor's first row.
func NewStream(rows Cursor) *Stream { return &Stream{mergeInput{next: rows}} }

// NextKey returns the key of the next row, or nil if there is none.
func (s *Stream) NextKey() ([]byte, error) {
	if err := s.input.refill(); err != nil || s.input.head == nil {
		return nil, err
	}
	return s.input.head.Key(0), nil
}

// Below returns a cursor that takes the next rows for as long as their keys are below limit. A nil limit is no limit.
func (s *Stream) Below(limit []byte) Cursor {
	return func() (*Chunk, error) {
		if err := s.input.refill(); err != nil || s.input.head == nil {
			return nil, err
		}
		taken := s.input.head
		if s.input.head = nil; limit != nil {
			taken, s.input.head = taken.SplitBefore(limit)
		}
		return Over(taken)()
	}
}

// Project returns the rows with only the columns at some positions, which must include the key's, in the same order.
func (next Cursor) Project(layout *Layout, positions []int) Cursor {
	return func() (*Chunk, error) {
		for {
			chunk, err := next()
			if chunk == nil {
				return nil, err
			}
			if chunk = layout.Sort(chunk.Select(positions)); chunk.Len() > 0 {
				return chunk, nil
			}
		}
	}
}
