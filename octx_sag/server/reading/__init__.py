"""Markdown for the Studio's reader: `rendering` makes HTML, `sanitising` a harmless tree, and `pages` joins them."""
