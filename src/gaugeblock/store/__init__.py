"""What a project keeps on disk: the ledger, the vault and a cache, in SQLite."""
