"""Pure rules for the way from source records to knowledge: windows, admission, entities, links and the library."""
