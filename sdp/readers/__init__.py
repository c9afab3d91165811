"""Readers that turn a file or a directory into a ``SignalSet``.

``read.py`` has the entry points, and ``options.py`` their options. A file passes through:

1. ``registry``, which selects a reader by signature, then by extension.
2. That reader in ``formats/`` or, if no format matches, the generic reader in ``tables/``.
3. ``builder.build_signal_set``, which validates the axis, the values and the units.
4. ``merging``, which applies the options and puts several files on one axis.

``directory`` does this for each file of a directory, and ``directory_labels`` labels the files.

To add a file format:

1. Write ``read_<format>(path, options) -> SignalSet`` in a new module of ``formats/``. Return the
   result of ``build_signal_set``, or of ``column_scans.build_from_columns`` for columns of text.
   Raise ``InputError`` for an invalid file. ``formats/svc.py`` is a short example for text, and
   ``formats/asd.py`` for binary data.
2. Add a ``Format`` with its signature and extensions to ``TEXT_FORMATS`` in
   ``formats/text_formats.py``, or to ``BINARY_FORMATS`` in ``formats/binary_formats.py``.
3. Add a simulated file to ``EXPORTS`` in ``tests/text_exports.py``, or to ``FILES`` in
   ``tests/unit/sdp/readers/formats/test_instrument_files.py``.
"""
