"""Machine translation that learns from a memory, a glossary and each correction at once."""
