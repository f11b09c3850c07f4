"""Active learning: a campaign that simulates where its committee is likely to be wrong, until its claim is met."""
