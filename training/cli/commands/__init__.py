"""A module for each command of ``sdp``, with ``add_parser`` and a handler.

Every module is imported to build the parser, so each handler imports its own dependencies.
"""
