"""The process that runs Python handlers for the engine.

It answers one request at a time (server), each a message of JSON and columns (channel).
Columns become Python values (values) or pandas ones (frames), and results go back the same way.
Only frames needs more than the standard library, and it is imported on first use.
"""
