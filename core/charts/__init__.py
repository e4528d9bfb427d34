"""What to draw, as data. The window renders it with pyqtgraph, and the report as SVG."""
