package stage

import (
	"bytes"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/clock"
	"github.com/dyntab/dyntab/storage"
)

func TestShelfFreesWhatNoFileNeeds(t *testing.T) {
	store, err := storage.Open(storage.Options{})
	require.NoError(t, err)
	defer func() { assert.NoError(t, store.Close()) }()
	records := func() (n int) {
		snapshot := store.Snapshot()
		defer snapshot.Close()
		require.NoError(t, snapshot.Records(storage.StageRecord, nil, func(_, _ []byte) error {
			n++
			return nil
		}))
		return n
	}
	shelf, err := OpenShelf(store, clock.Real{})
	require.NoError(t, err)
	files := shelf.Of(7)
	start := func(content []byte) Writer {
		w, err := files.Create(t.Context(), "a")
		require.NoError(t, err)
		_, err = w.Write(content)
		require.NoError(t, err)
		return w
	}

	for _, size := range []int{0, 1, chunkSize, 2*chunkSize + 1} {
		content := bytes.Repeat([]byte("abc"), size)[:size]
		require.NoError(t, start(content).Commit())
		file, err := files.Open("a")
		require.NoError(t, err)
		require.NoError(t, start([]byte("newer")).Commit())
		read, err := io.ReadAll(file.Stream())
		require.NoError(t, err)
		require.NoError(t, file.Close())
		assert.Equal(t, content, read, "an open file outlives its replacement")
		require.NoError(t, files.Remove(t.Context(), "a"))
		assert.Zero(t, records(), "size %d", size)
	}

	start(make([]byte, 2*chunkSize)).Discard()
	assert.Zero(t, records())

	start(make([]byte, 2*chunkSize)) // as a crash leaves it
	require.Positive(t, records())
	_, err = OpenShelf(store, clock.Real{})
	require.NoError(t, err)
	assert.Zero(t, records())
}
