"""Judgements as people and tools read them. Nothing here decides a verdict."""
