package incremental

// The tests' changes are small, and must be divided among workers all the same.
func init() { entriesPerWorker = 2 }
