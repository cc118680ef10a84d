"""Agent Skills: pack folders of them, and keep folders on disk in step with the Packages that hold them."""
