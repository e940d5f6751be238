"""Pages of the web: WARC and HTTP records, text and links from HTML, and URL normalisation."""
