"""The SAG adapter: install, search and export Packages, and turn reviewed knowledge into Releases."""
