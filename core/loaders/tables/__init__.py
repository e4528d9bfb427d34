"""Files of rows, seen as one table of which any row range can be read without reading what lies before it."""
