"""Drawing charts with pyqtgraph."""
