"""Read installed pages as one reads a folder: by path, link, section or lines, and with grep."""
