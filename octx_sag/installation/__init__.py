"""Installations: plan, install, look after and export them."""
