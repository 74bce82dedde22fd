"""Lesson 21: a chat model, with the round trip as its reward."""
