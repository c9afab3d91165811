"""Instrument file formats, with one module for each format family.

``text_formats`` and ``binary_formats`` register them. See ``sdp.readers`` for how to add one.
"""
