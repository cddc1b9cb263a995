package arrangement

import (
	"maps"
	"sync"
)

// FormatVersion changes whenever stored state can no longer be read. It belongs
// in the fingerprint that decides when a table reinitializes.
const FormatVersion = 1

// Store is the key space that holds one dynamic table's arrangements, as one
// transaction sees it.
//
// It must be safe for concurrent use. It is never asked for a key that the same
// State wrote. Only State.Flush writes, and it never both puts and deletes a key.
type Store interface {
	// Get returns the value of key, or nil if it has none. The bytes must stay
	// valid and unchanged for good.
	Get(key []byte) ([]byte, error)
	// Each passes the entries from start up to but not including end to visit,
	// in any order. The bytes are valid only during the call.
	Each(start, end []byte, visit func(key, value []byte) error) error
	// Put sets the value of key. The store may keep both, and changes neither.
	Put(key, value []byte) error
	// Delete removes key.
	Delete(key []byte) error
	// DeleteRange removes the keys from start up to but not including end.
	DeleteRange(start, end []byte) error
}

// MemoryStore is a Store for tests. Its zero value is empty and ready to use.
type MemoryStore struct {
	mu     sync.RWMutex
	values map[string][]byte
}

// Get implements Store.
func (m *MemoryStore) Get(key []byte) ([]byte, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.values[string(key)], nil
}

// Each implements Store.
func (m *MemoryStore) Each(start, end []byte, visit func(key, value []byte) error) error {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for key, value := range m.values {
		if key < string(start) || key >= string(end) {
			continue
		}
		if err := visit([]byte(key), value); err != nil {
			return err
		}
	}
	return nil
}

// Put implements Store.
func (m *MemoryStore) Put(key, value []byte) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.values == nil {
		m.values = map[string][]byte{}
	}
	m.values[string(key)] = value
	return nil
}

// Delete implements Store.
func (m *MemoryStore) Delete(key []byte) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.values, string(key))
	return nil
}

// DeleteRange implements Store.
func (m *MemoryStore) DeleteRange(start, end []byte) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.DeleteFunc(m.values, func(key string, _ []byte) bool {
		return key >= string(start) && key < string(end)
	})
	return nil
}

// Clone returns an independent copy, which a test can return to as a rollback.
func (m *MemoryStore) Clone() *MemoryStore {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return &MemoryStore{values: maps.Clone(m.values)}
}

// Len returns the number of keys.
func (m *MemoryStore) Len() int {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return len(m.values)
}
