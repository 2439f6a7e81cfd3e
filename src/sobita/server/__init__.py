"""The translation service: a native API, the dialects of existing clients, and a page to work in."""
