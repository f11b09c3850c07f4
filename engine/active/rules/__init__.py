"""The choices for `campaign.rule`. Each is a module of that name, whose `build_rule(settings)` returns a `Rule`."""
