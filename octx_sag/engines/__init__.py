"""Install into and export from SAG's own engine. `zleap` talks to it; the modules beside that are pure."""
