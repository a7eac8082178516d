"""File discovery, zip archives, image decoding and document pages."""
