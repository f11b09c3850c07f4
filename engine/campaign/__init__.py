"""The ask/tell loop and its parts: design, query and assessment."""
