"""The terminal UI. It only presents: everything goes through the API, and no text is read as markup."""
