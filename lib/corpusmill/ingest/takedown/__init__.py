"""Block lists, which keep a page or a site out of every snapshot and every answer."""
