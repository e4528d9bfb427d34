"""What the chunks, records and dataset jobs share. `spec` and `step` import nothing heavy."""
